import static support.Show.show;

import java.lang.ref.WeakReference;

/** Local variable slots, two-slot values, slot reuse, and normal and abrupt completion of a frame. */
public class FramesAndSlots {
    long base = 1L << 40;
    static int unassigned;

    String mixed(byte b, long l, char c, double d, Object o, float f, long m, short s, boolean z) {
        l += base;
        d *= 2;
        return b + " " + l + " " + c + " " + d + " " + o + " " + f + " " + m + " " + s + " " + z;
    }
    static long modifyParameters(long a, int b, double c) { a = ~a; b++; c = -c; return a + b + (long) c; }
    static String reuseSlots(int n) {
        StringBuilder out = new StringBuilder();
        { long wide = n * 0x100000001L; out.append(wide); }
        { int low = n + 1, high = n + 2; out.append(' ').append(low).append(' ').append(high); }
        { Object ref = "r" + n; double d = n / 4.0; out.append(' ').append(ref).append(' ').append(d); }
        return out.toString();
    }
    // Whether a dead slot that was never overwritten keeps its object alive is unspecified, so it is not observed.
    static boolean isCollectedAfterReuse() {
        WeakReference<Object> weak;
        { byte[] block = new byte[1 << 20]; weak = new WeakReference<>(block); }
        int sameSlot = 7;
        System.gc();
        return weak.get() == null && sameSlot == 7;
    }
    static boolean isCollectedAfterNull() {
        byte[] block = new byte[1 << 20];
        WeakReference<Object> weak = new WeakReference<>(block);
        block = null;
        System.gc();
        return weak.get() == null;
    }
    static String retainWhileLive() {
        byte[] block = {1, 2, 3};
        WeakReference<Object> weak = new WeakReference<>(block);
        System.gc();
        return (weak.get() == block) + " " + block[2];
    }
    static WeakReference<Object> allocateInCallee() { Object o = new int[100]; return new WeakReference<>(o); }
    static long recurse(int depth, int failAt, StringBuilder log) {
        long local = depth * 1_000_000_007L;
        try {
            if (depth == failAt) throw new IllegalStateException("at " + depth);
            return depth == 0 ? 1 : local + recurse(depth - 1, failAt, log);
        } finally {
            log.append(local / 1_000_000_007L).append(' ');
        }
    }
    static int assignInFinally(int x) { try { return x; } finally { x = -1; } }
    static int returnFromFinally(int x) { try { return 10 / x; } finally { if (x == 0) return -1; } }

    public static void main(String[] args) {
        show("field default", () -> unassigned);
        show("parameters", () -> new FramesAndSlots().mixed((byte) -1, 5, 'q', 1.25, "o", 0.5f, Long.MIN_VALUE, (short) -300, true));
        long a = 9; int b = 4; double c = 2.5;
        show("by value", () -> modifyParameters(a, b, c) + " " + a + " " + b + " " + c);
        for (int n : new int[] {0, 3, -7}) show("reuse " + n, () -> reuseSlots(n));
        show("collected after slot reuse", () -> isCollectedAfterReuse());
        show("collected after null", () -> isCollectedAfterNull());
        show("kept while live", () -> retainWhileLive());
        show("collected after return", () -> { WeakReference<Object> w = allocateInCallee(); System.gc(); return w.get() == null; });
        for (int failAt : new int[] {-1, 0, 2, 4}) {
            StringBuilder log = new StringBuilder();
            show("descend " + failAt, () -> recurse(4, failAt, log));
            System.out.println("  unwound " + log);
        }
        show("finally after return", () -> assignInFinally(3));
        show("finally replaces", () -> returnFromFinally(2) + " " + returnFromFinally(0));
    }
}
