import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;

/** Threads that collect garbage or set flags while a generated program runs. */
public final class Background {
    private static final long MILLISECOND = 1_000_000;
    /** A collection cannot clear a referent that the polling thread has just loaded, so it is repeated. */
    private static final int MAX_COLLECTIONS = 100;

    public static int flags;
    public static volatile int volatileFlags;
    private static Object garbage;

    private static void startDaemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    /** Alternates full collections and bursts of allocation, with a pause of intervalMillis before each. */
    static void startCollector(long intervalMillis) {
        startDaemon(() -> {
            while (true) {
                LockSupport.parkNanos(intervalMillis * MILLISECOND);
                System.gc();
                LockSupport.parkNanos(intervalMillis * MILLISECOND);
                for (int i = 0; i < 256; i++) garbage = new byte[1 << 14];
            }
        });
    }

    /** Clears the flags. Another thread sets them after a delay in which the polling loop becomes hot. */
    public static void scheduleFlags() {
        volatileFlags = flags = 0;
        startDaemon(() -> {
            LockSupport.parkNanos(MILLISECOND);
            volatileFlags = flags = -1;
        });
    }

    /** Returns a reference that another thread's collection clears after the same delay. */
    public static WeakReference<String> scheduleClearing() {
        WeakReference<String> reference = new WeakReference<>(new String("referent"));
        startDaemon(() -> {
            for (int i = 0; i < MAX_COLLECTIONS && !reference.refersTo(null); i++) {
                LockSupport.parkNanos(MILLISECOND);
                System.gc();
            }
        });
        return reference;
    }
}
