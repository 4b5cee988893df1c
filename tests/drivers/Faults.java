import java.util.Arrays;

/** Injects errors into generated programs, and checks the invariants that no error may break. */
public final class Faults {
    /** The results after a real OutOfMemoryError depend on the VM, so in this mode only invariants are checked. */
    static final boolean EXHAUSTS_HEAP = Boolean.getBoolean("exhaust");
    /** Each error costs a full collection, so the heap is released once a program has caught this many. */
    private static final int MAX_ERRORS = 8;

    /** A program adds to this before each try block, and subtracts the same amount in its finally block. */
    public static int finallyBalance;
    private static final int[] VISIT_COUNTS = new int[64];
    private static final Object[] LOCKS = new Object[16];
    private static int lockCount, errorCount;
    private static Object[] ballast;
    private static Object reserve;
    private static Throwable unexpected;

    static void reset() { Arrays.fill(VISIT_COUNTS, 0); }

    /** Returns -1 at the given visit of a site, and otherwise 0. A branch would deoptimize the caller before the error. */
    public static int getVisitMask(int site, int visit) { return (VISIT_COUNTS[site & 63]++ ^ visit) - 1 >> 31; }

    /** Returns a length that exceeds any heap at the given visit of a site, and otherwise 1. */
    public static int getArrayLength(int site, int visit) { return getVisitMask(site, visit) >>> 1 | 1; }

    /** Whether to start a thread at this visit, which a full heap would not allow. */
    public static boolean shouldPoll(int site, int visit) { return getVisitMask(site, visit) != 0 && !EXHAUSTS_HEAP; }

    public static void trackLock(Object lock) { LOCKS[lockCount++ & 15] = lock; }

    /** In the given round, fills the heap except for about freeBytes. */
    public static void exhaustHeap(int round, int freeBytes) {
        if (!EXHAUSTS_HEAP || round != Probe.round || ballast != null) return;
        errorCount = 0;
        reserve = new byte[freeBytes];
        for (int size = 1 << 18; size > 0; size >>= 6) {
            try {
                while (true) ballast = new Object[] {ballast, new byte[size]};
            } catch (OutOfMemoryError expected) {
                // The next smaller size fills the remaining space.
            }
        }
        reserve = null;
    }

    static void releaseHeap() { ballast = null; }

    /** A program that has caught an OutOfMemoryError takes other paths, so it may throw whatever some path throws. */
    static void checkThrowable(Throwable thrown) {
        if (thrown instanceof OutOfMemoryError || thrown.getCause() instanceof OutOfMemoryError) {
            if (++errorCount == MAX_ERRORS) releaseHeap();
        } else if (thrown instanceof RuntimeException) {
            if (thrown instanceof IllegalMonitorStateException) unexpected = thrown;
        } else if (!(thrown instanceof LinkageError || thrown instanceof StackOverflowError || thrown.getClass() == Error.class)) {
            unexpected = thrown;
        }
    }

    /** Returns the invariant that the last round violated, or null, and resets the state for the next round. */
    static String takeViolation() {
        String violation = finallyBalance != 0 ? "a finally block was skipped" : unexpected != null ? unexpected.toString() : null;
        for (int i = Math.min(lockCount, LOCKS.length) - 1; i >= 0; i--) {
            if (LOCKS[i] != null && Thread.holdsLock(LOCKS[i])) violation = "a monitor is still held";
            LOCKS[i] = null;
        }
        finallyBalance = lockCount = 0;
        unexpected = null;
        return violation;
    }
}
