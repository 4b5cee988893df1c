/** Loops over int and boolean arrays: a sieve, pancake flipping and a longest common subsequence. */
public class IntArrays {
    static final int ROUNDS = 32;
    static final long EXPECTED = 26231233575408L;

    static int sieve(int limit) {
        boolean[] composite = new boolean[limit + 1];
        int count = 0;
        for (int i = 2; i <= limit; i++) {
            if (composite[i]) continue;
            count++;
            for (int j = i + i; j <= limit; j += i) composite[j] = true;
        }
        return count;
    }

    static int fannkuch(int[] order, int from, int[] scratch) {
        if (from == order.length) {
            for (int i = 0; i < order.length; i++) scratch[i] = order[i];
            int flips = 0;
            for (; scratch[0] != 0; flips++) {
                for (int i = 0, j = scratch[0]; i < j; i++, j--) {
                    int t = scratch[i];
                    scratch[i] = scratch[j];
                    scratch[j] = t;
                }
            }
            return flips;
        }
        int total = 0;
        for (int i = from; i < order.length; i++) {
            int t = order[from];
            order[from] = order[i];
            order[i] = t;
            total += fannkuch(order, from + 1, scratch);
            order[i] = order[from];
            order[from] = t;
        }
        return total;
    }

    static int commonSubsequence(int[] a, int[] b) {
        int[][] length = new int[a.length + 1][b.length + 1];
        for (int i = 1; i <= a.length; i++) {
            for (int j = 1; j <= b.length; j++) {
                if (a[i - 1] == b[j - 1]) length[i][j] = length[i - 1][j - 1] + 1;
                else length[i][j] = Math.max(length[i - 1][j], length[i][j - 1]);
            }
        }
        return length[a.length][b.length];
    }

    static long round() {
        int[] a = new int[400], b = new int[400];
        for (int i = 0; i < a.length; i++) {
            a[i] = i * i % 17;
            b[i] = i * 7 % 13;
        }
        int flips = fannkuch(new int[] {0, 1, 2, 3, 4, 5, 6, 7}, 0, new int[8]);
        return (sieve(300_000) * 1_000_003L + flips) * 1009 + commonSubsequence(a, b);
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
