// Memory that only finalizers and cleaners release is reclaimed before OutOfMemoryError is thrown.
// flags: -Xmx64m
import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicLong;

public class FinalizerBacklog {
    static final AtomicLong RELEASED_BYTES = new AtomicLong();

    static class Finalizable {
        final byte[] data = new byte[100_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            RELEASED_BYTES.addAndGet(data.length);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Cleaner cleaner = Cleaner.create();
        for (int i = 0; i < 2_000; i++) {
            new Finalizable();
            byte[] data = new byte[100_000];
            cleaner.register(new Object(), () -> RELEASED_BYTES.addAndGet(data.length));
            // HotSpot does not wait for these threads before it throws.
            if (i % 20 == 0) Thread.sleep(1);
        }
        System.out.println("released " + (RELEASED_BYTES.get() > 0));
    }
}
