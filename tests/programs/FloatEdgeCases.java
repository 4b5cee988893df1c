import static support.Show.list;
import static support.Show.show;

import support.Digest;

/** NaN, signed zeros, infinities, subnormals, rounding and saturating conversions. */
public class FloatEdgeCases {
    static final double[] VALUES = {0.0, -0.0, 1, -1, 0.1, -2.5, 0.5, 16777217, 2147483647.5, -2147483648.5, 9.3e18, -9.3e18, 1e-45, 3.5e38,
        Double.MIN_VALUE, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};

    static void digestDoubles(Digest d, double a, double b) {
        d.add(a + b).add(a - b).add(a * b).add(a / b).add(a % b).add(a * b + a);
        d.add(a < b).add(a <= b).add(a == b).add(a != b).add(a >= b).add(a > b).add(!(a < b)).add(!(a <= b)).add(!(a >= b)).add(!(a > b));
    }

    static void digestFloats(Digest d, float a, float b) {
        d.add(a + b).add(a - b).add(a * b).add(a / b).add(a % b).add(a * b + a);
        d.add(a < b).add(a <= b).add(a == b).add(a != b).add(a >= b).add(a > b).add(!(a < b)).add(!(a <= b)).add(!(a >= b)).add(!(a > b));
    }

    static Digest digestPairsWith(double a) {
        Digest d = new Digest();
        for (double b : VALUES) {
            digestDoubles(d, a, b);
            digestFloats(d, (float) a, (float) b);
        }
        return d;
    }

    static double multiplyAdd(double a, double b, double c) { return a * b + c; }

    public static void main(String[] args) {
        for (double a : VALUES) {
            float f = (float) a;
            show("convert " + a, () -> list(f, (int) a, (long) a, (int) f, (long) f, (byte) a, (int) (char) f, (double) f));
            show("identities", () -> list(-a, 0 - a, a + 0, a * 0, a * 1, a - a, a / 2, a / 10, -f, f + 0, 2 * f, a == a, a > 0, 0 >= f));
            show("cold", () -> digestPairsWith(a));
        }
        for (int i = 0; i < 500; i++) digestPairsWith(VALUES[i % VALUES.length]);
        for (double a : VALUES) show("hot " + a, () -> digestPairsWith(a));
        for (long n : new long[] {16777217, Integer.MAX_VALUE, (1L << 53) + 1, 0x4000004000000001L, Long.MAX_VALUE, Long.MIN_VALUE}) {
            show("round " + n, () -> list((float) n, (double) n, (float) (int) n, (long) (float) n));
        }
        show("no fused multiply-add", () -> multiplyAdd(0.1, 10, -1) + " " + Math.fma(0.1, 10, -1));
        show("NaN payload", () -> list(Long.toHexString(Double.doubleToRawLongBits(Double.longBitsToDouble(0x7FF8000000000123L))),
            Integer.toHexString(Float.floatToRawIntBits(Float.intBitsToFloat(0xFFC00123))), Float.floatToIntBits(Float.intBitsToFloat(0xFFC00123))));
    }
}
