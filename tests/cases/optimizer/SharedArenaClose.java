// jdk: 22
// Closing a shared Arena while another thread reads its segment in a hot loop gives that thread IllegalStateException.
import java.lang.foreign.*;
public class SharedArenaClose {
    static long sum(MemorySegment segment, int length) {
        long total = 0;
        for (int i = 0; i < length; i++) total += segment.get(ValueLayout.JAVA_BYTE, i);
        return total;
    }
    public static void main(String[] a) throws Exception {
        int size = 64 << 20;
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(size);
            for (int i = 0; i < 3000; i++) sum(segment, 100);
            Thread reader = new Thread(() -> {
                try { while (true) sum(segment, size); } catch (IllegalStateException e) { System.out.println(e.getMessage()); }
            });
            reader.start();
            Thread.sleep(200);
            arena.close();
            reader.join();
        }
        System.out.println("done");
    }
}
