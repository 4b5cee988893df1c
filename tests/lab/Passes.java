/** One small method for each pass of the baseline translator, named after it. */
class Passes {
    static int copies(int a, int b) {
        int sum = a + b;
        return sum;
    }

    static int constants(int a) {
        return (a + 7) << 2;
    }

    static boolean fuse(long a, long b) {
        return a < b;
    }

    static double intrinsics(double x) {
        return Math.sqrt(x);
    }

    static String guarded(Object value) {
        try {
            return ((String[]) value)[0];
        } catch (ClassCastException e) {
            return "none";
        }
    }
}
