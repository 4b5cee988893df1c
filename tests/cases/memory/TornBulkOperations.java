// Fills, Unsafe copies and byte-swapping copies write whole elements, so a racing reader sees only stored values.
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import sun.misc.Unsafe;

public class TornBulkOperations {
    static final int LENGTH = 3001, PATTERN = 0x01020304;
    static volatile boolean stop;

    static void race(String name, int[] shared, Runnable write) throws Exception {
        Arrays.fill(shared, 0);
        stop = false;
        Thread writer = new Thread(() -> {
            while (!stop) write.run();
        });
        writer.start();
        boolean isTorn = false;
        for (long end = System.nanoTime() + 150_000_000L; System.nanoTime() < end; ) {
            for (int value : shared.clone()) isTorn |= value != 0 && value != -1 && value != PATTERN;
        }
        stop = true;
        writer.join();
        System.out.println(name + " torn: " + isTorn);
    }

    @SuppressWarnings("removal")
    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        int[] shared = new int[LENGTH], zeros = new int[LENGTH + 1], patterns = new int[LENGTH + 1];
        Arrays.fill(patterns, PATTERN);
        long base = Unsafe.ARRAY_INT_BASE_OFFSET;
        IntBuffer swapped = ByteBuffer.allocateDirect(4 * LENGTH).order(ByteOrder.BIG_ENDIAN).asIntBuffer();
        swapped.put(0, patterns, 0, LENGTH);
        race("fill", shared, () -> {
            Arrays.fill(shared, -1);
            Arrays.fill(shared, 0);
        });
        race("copyMemory", shared, () -> {
            unsafe.copyMemory(patterns, base + 4, shared, base, 4L * LENGTH);
            unsafe.copyMemory(zeros, base + 4, shared, base, 4L * LENGTH);
        });
        race("setMemory", shared, () -> {
            unsafe.setMemory(shared, base, 4L * LENGTH, (byte) -1);
            unsafe.setMemory(shared, base, 4L * LENGTH, (byte) 0);
        });
        race("copySwapMemory", shared, () -> swapped.get(0, shared));
    }
}
