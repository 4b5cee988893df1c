import static support.Show.HOT;
import static support.Show.getTrace;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.util.Arrays;
import java.util.List;

/** Hoisted, merged or speculated instructions throw at the same bytecode, and with the same state, as in baseline code. */
public class LoopOptimizations {
    interface Sized { int size(); }
    record Small(int size) implements Sized {}
    record Large(int size) implements Sized {}
    record Late(int size) implements Sized {}
    static final class Link { int value = 1; Link next; }

    static int progress;
    static Object garbage;

    static int sum(CharSequence text, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++, progress++) sum = sum * 31 + text.charAt(i) + text.length();
        return sum;
    }

    static void discardCharacter(String text, int index) { text.charAt(index); }

    /** The conditional block is loop-invariant except for `sum`, and first runs in the third iteration. */
    static int sumInvariants(int[][] table, int row, int divisor, String text, int iterationCount) {
        int sum = 0;
        for (int i = 0; i < iterationCount; i++) {
            progress++;
            if (i >= 2) {
                int unused = table[0][row];
                sum += table[row].length + 100 / divisor + text.charAt(row);
            }
        }
        return sum;
    }

    static int sizeOf(Object value) { return ((Sized) value).size(); }
    static int sizeOfEither(Object value) { return ((Sized) value).size(); }
    static int valueOrZero(Link link) { return link == null ? 0 : link.value; }

    static int copyUntilFull(int[] from, int[] to) {
        int read = 0, written = 0;
        try {
            while (true) to[written++] = from[read++];
        } catch (ArrayIndexOutOfBoundsException full) {
            return read * 100 + written;
        }
    }

    /** Called once, so each loop level is entered by on-stack replacement. */
    static long runNestedLoops(int outer, int middle, int inner) {
        long sum = 0;
        rows:
        for (int i = 0; i < outer; i++) {
            int j = 0;
            do {
                for (int k = 0; k < inner; k++) {
                    if (k > 5 && (i + j + k) % 1009 == 0) continue rows;
                    sum = sum * 3 + (i ^ j * k);
                }
            } while (++j < middle);
        }
        return sum;
    }

    /** If-conversion candidates: each branch is unbiased and only selects values, including references and swaps. */
    static String selectValues(int iterationCount) {
        Object first = new int[1], second = null;
        long wide = 1L << 40, other = 3;
        double fraction = 0.5;
        int seed = 1, low = 0, high = 0, nulls = 0;
        for (int i = 0; i < iterationCount; i++) {
            seed = seed * 1103515245 + 12345;
            int bits = seed >>> 16;
            if ((bits & 1) != 0) {
                Object swapped = first;
                first = second;
                second = swapped;
            }
            if (first == null) nulls++;
            garbage = new byte[500];
            if (bits % 100 <= 40) low = bits + 1; else high = bits;
            wide = low <= high ? wide + other : other;
            other = low < bits ? other ^ i : wide << 3;
            fraction = (first != second) == (bits > 30_000) ? fraction : i;
        }
        return list(first, second, wide, other, fraction, low, high, nulls).toString();
    }

    static int[] copyOverlapping(int from, int to) {
        Object[] boxes = new Object[300];
        System.gc();
        Arrays.setAll(boxes, i -> i % 100 < 10 ? new int[] {i} : null);
        System.arraycopy(boxes, from, boxes, to, 250);
        System.gc();
        return Arrays.stream(boxes).mapToInt(box -> box == null ? 0 : ((int[]) box)[0]).toArray();
    }

    public static void main(String[] args) {
        int[][] table = {{1, 2, 3}, {4}, null};
        for (int i = 0; i < HOT; i++) {
            sum("plain", 0, 5);
            discardCharacter("plain", 1);
            sumInvariants(table, 1, 7, "plain", 9);
            sizeOf(new Small(i));
            sizeOfEither(i % 3 == 0 ? new Small(i) : new Large(i));
            valueOrZero(new Link());
            copyUntilFull(new int[8], new int[4 + i % 8]);
        }
        // The results are printed in the first and last rounds, because repeated deoptimization recompiles the code.
        for (int round = 0; round < 200; round++) {
            List<Object> results = list(
                sum("caf\u00e9", 0, 4), sum("\u20ac\ud83d\ude00", 0, 3), sum(new StringBuilder("other"), 1, 4),
                getTrace(() -> sum("short", 3, 6)), getTrace(() -> sum("\u20ac\u20ac", 0, 3)), getTrace(() -> sum("short", -1, 2)),
                getTrace(() -> sum(null, 0, 1)), getTrace(() -> discardCharacter("", 0)), getTrace(() -> discardCharacter(null, 0)),
                sumInvariants(null, 9, 0, null, 2), getTrace(() -> sumInvariants(table, 3, 1, "plain", 9)),
                getTrace(() -> sumInvariants(table, 2, 1, "plain", 9)), getTrace(() -> sumInvariants(table, 1, 0, "plain", 9)),
                getTrace(() -> sumInvariants(table, 1, 1, "p", 9)), progress,
                getTrace(() -> sizeOf("text")), getTrace(() -> sizeOf(null)), sizeOf(new Late(4)),
                getTrace(() -> sizeOfEither("text")), getTrace(() -> sizeOfEither(null)), sizeOfEither(new Late(5)),
                valueOrZero(null), copyUntilFull(new int[3], new int[9]), copyUntilFull(new int[9], new int[3]));
            if (round % 199 == 0) results.forEach(System.out::println);
        }
        showWithMessages("null text", () -> sum(null, 0, 1));
        show("nests", () -> list(runNestedLoops(3, 3, 900), runNestedLoops(400, 40, 20), runNestedLoops(5000, 2, 2)));
        show("choices", () -> selectValues(2 * HOT));
        show("overlapping copies", () -> list(Arrays.hashCode(copyOverlapping(0, 7)), Arrays.hashCode(copyOverlapping(7, 0))));
    }
}
