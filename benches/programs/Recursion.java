/** Deep and wide recursion: Fibonacci, Takeuchi, Ackermann and the queens problem. */
public class Recursion {
    static final int ROUNDS = 69;
    static final long EXPECTED = 196418771478L;

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int tak(int x, int y, int z) {
        if (y >= x) return z;
        return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y));
    }

    static int ackermann(int m, int n) {
        if (m == 0) return n + 1;
        if (n == 0) return ackermann(m - 1, 1);
        return ackermann(m - 1, ackermann(m, n - 1));
    }

    static int queens(int all, int columns, int left, int right) {
        if (columns == all) return 1;
        int count = 0;
        for (int free = all & ~(columns | left | right); free != 0; free &= free - 1) {
            int bit = free & -free;
            count += queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
        }
        return count;
    }

    static long round() {
        return fib(27) * 1_000_003L + tak(20, 13, 6) * 10_007L + ackermann(3, 6) * 101L + queens(1023, 0, 0, 0);
    }

    /** An optional argument divides the number of rounds. */
    public static void main(String[] args) {
        int rounds = Math.max(1, ROUNDS / (args.length > 0 ? Integer.parseInt(args[0]) : 1));
        long checksum = 0;
        for (int i = 0; i < rounds; i++) {
            checksum = round();
            if (checksum != EXPECTED) throw new AssertionError("wrong checksum " + checksum);
        }
        System.out.println(checksum);
    }
}
