/** A suffix array by prefix doubling, and its common prefixes by Kasai's method. */
public class SuffixArray {
    static final int ROUNDS = 110;
    static final long EXPECTED = 112128494388466L;

    static int[] suffixes(char[] text) {
        int n = text.length;
        int[] order = new int[n], rank = new int[n], shifted = new int[n];
        for (int i = 0; i < n; i++) {
            order[i] = i;
            rank[i] = text[i];
        }
        // The text ends in a unique least character, so its rotations sort as its suffixes do.
        for (int span = 0, classes = 128; classes < n; span = Math.max(1, 2 * span)) {
            int[] end = new int[classes];
            for (int i = 0; i < n; i++) {
                shifted[i] = order[i] >= span ? order[i] - span : order[i] - span + n;
                end[rank[i]]++;
            }
            for (int c = 1; c < classes; c++) end[c] += end[c - 1];
            for (int i = n - 1; i >= 0; i--) order[--end[rank[shifted[i]]]] = shifted[i];
            int[] refined = new int[n];
            classes = 1;
            for (int i = 1; i < n; i++) {
                int a = order[i - 1], b = order[i];
                if (rank[a] != rank[b] || rank[(a + span) % n] != rank[(b + span) % n]) classes++;
                refined[b] = classes - 1;
            }
            rank = refined;
        }
        return order;
    }

    static long distinctSubstrings(char[] text, int[] order) {
        int n = text.length, common = 0;
        int[] place = new int[n];
        for (int i = 0; i < n; i++) place[order[i]] = i;
        long count = (long) n * (n - 1) / 2;
        for (int i = 0; i < n - 1; i++) {
            int before = order[place[i] - 1];
            while (text[i + common] == text[before + common]) common++;
            count -= common;
            if (common > 0) common--;
        }
        return count;
    }

    static long round() {
        char[] text = new char[15_000];
        for (int i = 0; i < text.length - 1; i++) {
            text[i] = i > 500 && i % 100 < 60 ? text[i - 437] : "acgt".charAt(i * i % 8191 % 4);
        }
        int[] order = suffixes(text);
        return distinctSubstrings(text, order) * 1_000_003 + order[order.length / 2];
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
