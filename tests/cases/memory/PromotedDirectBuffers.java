// Direct buffers that outlive a young collection are freed before direct memory runs out, even without System.gc.
// flags: -Xmx32m -XX:MaxDirectMemorySize=16m -XX:+DisableExplicitGC -XX:+UseSerialGC
import java.nio.ByteBuffer;

public class PromotedDirectBuffers {
    static Object sink;

    public static void main(String[] arguments) {
        ByteBuffer[] recent = new ByteBuffer[32];
        for (int count = 0; count < 2000; count++) {
            recent[count % recent.length] = ByteBuffer.allocateDirect(64 << 10);
            for (int i = 0; i < 512; i++) sink = new byte[1024];
        }
        System.out.println("completed");
    }
}
