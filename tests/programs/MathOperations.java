import static support.Show.list;
import static support.Show.show;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.function.LongBinaryOperator;
import java.util.stream.DoubleStream;
import support.Digest;

/** Edge cases of the functions of Math, Integer and Long. Inexact results are compared to twelve digits. */
public class MathOperations {
    static final double[] DOUBLES = {0.0, -0.0, 0.5, -0.5, 0.49999999999999994, 1, -1, 1.5, 2.5, -2.5, 3, 100, 4503599627370497.0, 1e300, -1e300,
        Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};
    static final long[] LONGS = {0, 1, -1, 7, -8, 0x80, 0x12345678, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, 0x0123456789ABCDEFL, Long.MAX_VALUE, Long.MIN_VALUE};

    static String roundToTwelveDigits(double x) { return Double.isFinite(x) && x != 0 ? new BigDecimal(x, new MathContext(12)).stripTrailingZeros().toString() : Double.toString(x); }

    static void checkAllPairs(String label, LongBinaryOperator operation) {
        Digest d = new Digest();
        for (long a : LONGS) {
            for (long b : LONGS) {
                try { d.add(operation.applyAsLong(a, b)); } catch (ArithmeticException e) { d.add(e.getMessage()); }
            }
        }
        System.out.println(label + ": " + d);
    }

    public static void main(String[] args) {
        for (double x : DOUBLES) {
            float f = (float) x;
            show("exact " + x, () -> list(Math.abs(x), Math.abs(f), Math.sqrt(x), Math.floor(x), Math.ceil(x), Math.rint(x), Math.round(x), Math.round(f), Math.signum(x), Math.ulp(x), Math.getExponent(x)));
            show("  near", () -> DoubleStream.of(Math.sin(x), Math.cos(x), Math.tan(x), Math.exp(x), Math.log(x), Math.log10(x), Math.cbrt(x), Math.tanh(x), Math.asin(x)).mapToObj(MathOperations::roundToTwelveDigits).toList());
            show("  strict", () -> list(StrictMath.sin(x), StrictMath.cos(x), StrictMath.exp(x), StrictMath.log(x), StrictMath.log1p(x), StrictMath.sinh(x), StrictMath.atan(x)));
            Digest d = new Digest(), powers = new Digest();
            for (double y : DOUBLES) {
                d.add(Math.min(x, y)).add(Math.max(x, y)).add(Math.min(f, (float) y)).add(Math.max(f, (float) y)).add(Double.compare(x, y)).add(Math.IEEEremainder(x, y));
                d.add(StrictMath.pow(x, y)).add(StrictMath.atan2(x, y)).add(Math.fma(x, y, 1)).add(Math.fma(f, (float) y, -1f));
                if (y == y) d.add(Math.copySign(x, y));
                powers.add(roundToTwelveDigits(Math.pow(x, y)));
            }
            show("  pairs", () -> d + " " + powers);
        }
        show("exact powers", () -> list(Math.pow(10, 15), Math.pow(-2, 63), Math.pow(3, 33), Math.log10(1e22)));
        for (long j : LONGS) {
            int i = (int) j;
            show("long " + j, () -> list(Long.bitCount(j), Long.numberOfLeadingZeros(j), Long.numberOfTrailingZeros(j), Long.reverse(j), Long.reverseBytes(j), Long.highestOneBit(j), Math.abs(j), Long.hashCode(j)));
            show("  int", () -> list(Integer.bitCount(i), Integer.numberOfLeadingZeros(i), Integer.numberOfTrailingZeros(i), Integer.reverse(i), Integer.reverseBytes(i), Math.abs(i),
                Short.reverseBytes((short) i), (int) Character.reverseBytes((char) i), Integer.toString(i), Integer.toUnsignedString(i, 36)));
        }
        checkAllPairs("min and max", (a, b) -> Math.min(a, b) * 3 + Math.max(a, b) + Math.min((int) a, (int) b) * 5L + Math.max((int) a, (int) b));
        checkAllPairs("rotate", (a, b) -> Long.rotateLeft(a, (int) b) + Long.rotateRight(a, (int) b) * 3 + Integer.rotateLeft((int) a, (int) b));
        checkAllPairs("multiplyHigh", Math::multiplyHigh);
        checkAllPairs("floorDiv", Math::floorDiv);
        checkAllPairs("floorMod", (a, b) -> Math.floorMod((int) a, (int) b));
        checkAllPairs("unsigned long", (a, b) -> Long.divideUnsigned(a, b) * 31 + Long.remainderUnsigned(a, b) + Long.compareUnsigned(a, b));
        checkAllPairs("unsigned int", (a, b) -> Integer.divideUnsigned((int) a, (int) b) * 31L + Integer.remainderUnsigned((int) a, (int) b));
        checkAllPairs("addExact", Math::addExact);
        checkAllPairs("subtractExact", (a, b) -> Math.subtractExact((int) a, (int) b));
        checkAllPairs("multiplyExact", Math::multiplyExact);
        checkAllPairs("multiplyExact int", (a, b) -> Math.multiplyExact((int) a, (int) b));
        checkAllPairs("negateExact", (a, b) -> Math.negateExact(a) + Math.toIntExact(b));
    }
}
