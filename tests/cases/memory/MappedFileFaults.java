// Every kind of access beyond the end of a truncated mapped file throws InternalError, also in hot code and repeatedly.
// The mapping works again once the file has grown back.
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

public class MappedFileFaults {
    static final int SIZE = 1 << 20;
    static long sink;

    static void check(String name, Runnable access) throws InterruptedException {
        try {
            access.run();
            // HotSpot delivers the error asynchronously.
            Thread.sleep(10);
            System.out.println(name + ": no error");
        } catch (InternalError expected) {
            System.out.println(name + ": InternalError");
        }
    }

    static void sum(ByteBuffer buffer, int end) {
        for (int index = 0; index < end; index += 8) sink += buffer.getLong(index);
    }

    public static void main(String[] arguments) throws Exception {
        try (FileChannel channel = FileChannel.open(Path.of("mapped.bin"), StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            MappedByteBuffer copyOnWrite = channel.map(FileChannel.MapMode.PRIVATE, 0, SIZE);
            for (int i = 0; i < 5; i++) sum(buffer, SIZE);
            channel.truncate(8192);
            check("within the file", () -> sum(buffer, 8192));
            check("get", () -> sink += buffer.get(40_000));
            check("get again", () -> sink += buffer.get(40_000));
            check("put", () -> buffer.putInt(40_000, 1));
            check("private mapping", () -> sink += copyOnWrite.get(40_000));
            check("bulk get", () -> buffer.get(0, new byte[SIZE]));
            check("bulk put", () -> buffer.put(0, new byte[SIZE]));
            check("hot loop", () -> sum(buffer, 8200));

            channel.write(ByteBuffer.wrap(new byte[] {42}), 40_000);
            buffer.put(39_999, (byte) 7);
            ByteBuffer read = ByteBuffer.allocate(1);
            channel.read(read, 39_999);
            System.out.println(buffer.get(40_000) + " " + copyOnWrite.get(40_000) + " " + read.get(0));
        }
    }
}
