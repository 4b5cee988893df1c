import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.util.List;
import support.Digest;

/** Overflow, division, shifts and narrowing, with operands in variables and as constants, cold and hot. */
public class IntegerEdgeCases {
    static final int[] INTS = {0, 1, -1, 2, -2, 7, -7, 31, 32, 33, 63, 64, 127, 128, 255, 32767, -32768, 65535, 65536, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 3, -3, 63, 64, 65, 0x7FFFFFFFL, 0x80000000L, -0x80000001L, 1L << 32, 0x123456789ABCDEFL, Long.MAX_VALUE, Long.MIN_VALUE};

    static void digestInts(Digest d, int a, int b) {
        d.add(a + b).add(a - b).add(a * b).add(a & b).add(a | b).add(a ^ b).add(a << b).add(a >> b).add(a >>> b).add(-a).add(~a);
        d.add(a < b).add(a <= b).add(a == b).add(a != b).add(a >= b).add(a > b).add((long) a * b).add((a + b) >>> 1);
        if (b != 0) d.add(a / b).add(a % b);
    }

    static void digestLongs(Digest d, long a, long b) {
        d.add(a + b).add(a - b).add(a * b).add(a & b).add(a | b).add(a ^ b).add(a << b).add(a >> b).add(a >>> b).add(-a);
        d.add(a < b).add(a <= b).add(a == b).add(a != b).add(a >= b).add(a > b).add((int) a).add((int) a + (int) b);
        if (b != 0) d.add(a / b).add(a % b);
    }

    static List<Object> computeWithConstants(int a) {
        return list(a / 2, a % 2, a / -2, a % -8, a / 1, a / -1, a % -1, a % 1, a / 7, a % 7, a / Integer.MIN_VALUE, a * 0, a * -1, a * 8, 5 - a,
            a - Integer.MIN_VALUE, a << 32, a >> 33, a >>> -1, 1 << a, -1 >>> a, a & 0xFFFF, a + 32768, 0 < a, 100 >= a, (byte) a, (short) a, (int) (char) a);
    }

    static List<Object> computeWithConstants(long a) {
        return list(a / 2, a % 2, a / -1, a % -1, a / 10, a % 1_000_000_007, a / Long.MIN_VALUE, 5 - a, a + 0x80000000L, a & 0xFFFFFFFFL, a & -2,
            a << 64, a >> 65, a >>> -1, 1L << a, a * 0x100000001L, a > 0xFFFFFFFFL, -1 < a, (long) (int) a, (byte) a);
    }

    static Digest digestAllPairs() {
        Digest d = new Digest();
        for (int a : INTS) for (int b : INTS) digestInts(d, a, b);
        for (long a : LONGS) for (long b : LONGS) digestLongs(d, a, b);
        return d;
    }

    public static void main(String[] args) {
        for (int a : INTS) show("int " + a, () -> computeWithConstants(a));
        for (long a : LONGS) show("long " + a, () -> computeWithConstants(a));
        show("cold", () -> digestAllPairs());
        for (int i = 0; i < 40; i++) digestAllPairs();
        show("hot", () -> digestAllPairs());
        showWithMessages("int / 0", () -> INTS[1] / INTS[0]);
        showWithMessages("int % 0", () -> INTS[1] % 0);
        showWithMessages("long / 0", () -> LONGS[1] / 0);
        showWithMessages("long % 0", () -> 1 % LONGS[0]);
        showCompletion("unused quotient", () -> { int unused = 1 / INTS[0]; });
        show("compound", () -> {
            byte b = 127; char c = 0; short s = -1; int i = Integer.MAX_VALUE;
            b++; c--; s >>>= 10; i += 40_000; i -= 1.5;
            return list(b, (int) c, s, i);
        });
        show("counter wraps", () -> {
            int steps = 0;
            for (int i = Integer.MAX_VALUE - HOT; i > 0; i++) steps++;
            for (long i = Long.MIN_VALUE + HOT; i < 0; i -= 3) steps++;
            return steps;
        });
    }
}
