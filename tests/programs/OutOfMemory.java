// flags: -Xmx16m
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import support.Threads;

/** A full heap and oversized arrays throw a recoverable OutOfMemoryError. */
public class OutOfMemory {
    static Object[] hoard;

    static Object fillHeap(Supplier<Object> allocation) {
        try {
            while (true) hoard = new Object[] {hoard, allocation.get()};
        } finally {
            hoard = null;
        }
    }

    /** Continues to allocate after each OutOfMemoryError. */
    static int allocateAfterErrors() {
        int errors = 0;
        while (errors < 12) {
            try {
                hoard = new Object[] {hoard, new long[20]};
            } catch (OutOfMemoryError e) {
                errors++;
            }
        }
        hoard = null;
        return errors;
    }

    public static void main(String[] args) throws Exception {
        showWithMessages("one array", () -> new long[1 << 24]);
        showWithMessages("longest array", () -> new byte[Integer.MAX_VALUE]);
        showWithMessages("size beyond 32 bits", () -> new long[1 << 30]);
        showWithMessages("dimensions", () -> new int[1 << 12][1 << 12]);
        showWithMessages("by reflection", () -> Array.newInstance(String.class, 1 << 26));
        long[] model = new long[500];
        String text = "x".repeat(2000);
        showWithMessages("small objects", () -> fillHeap(Object::new));
        showWithMessages("large arrays", () -> fillHeap(() -> new int[100_000]));
        showWithMessages("clones", () -> fillHeap(model::clone));
        showWithMessages("concatenation", () -> fillHeap(() -> text + model.length));
        showWithMessages("growing builder", () -> { for (StringBuilder b = new StringBuilder(text); ; ) b.append(b); });
        Threads.start(() -> showWithMessages("in a thread", () -> fillHeap(() -> new byte[5000]))).join();
        show("nothing is let go", () -> allocateAfterErrors());
        show("direct memory", () -> ByteBuffer.allocateDirect(1 << 30));
        show("outlived", () -> new byte[4 << 20].length);
        show("limit", () -> Runtime.getRuntime().maxMemory() <= 16 << 20);
    }
}
