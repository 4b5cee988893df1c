// Math's elementary functions have the specified special cases, are within 1 ulp, are semi-monotonic, and are exact where programs expect it.
import java.math.BigInteger;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;

public class MathSpecification {
    static final double[] MAGNITUDES = {
        0, Double.MIN_VALUE, Double.MIN_NORMAL, 1e-9, 0.5, 1, Math.PI / 2, 2, 3, Math.PI, 709.782712893384, 745.1332191019411, 1074, 1075, 1e22,
        0x1p53 - 1, 0x1p53, 0x1p64, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NaN,
    };

    /** Whether two results are adjacent, or identical if one is a zero, an infinity or NaN. */
    static boolean isClose(double actual, double expected) {
        boolean isSpecial = expected == 0 || !Double.isFinite(expected);
        return isSpecial ? Double.compare(actual, expected) == 0 : Math.abs(actual - expected) <= Math.ulp(expected);
    }

    /** `function` must not decrease from `low` to `high`. */
    static void checkFunction(String name, DoubleUnaryOperator function, DoubleUnaryOperator strict, double low, double high) {
        int errorCount = 0, inversionCount = 0;
        for (double magnitude : MAGNITUDES) {
            for (double x : new double[] {magnitude, -magnitude}) errorCount += isClose(function.applyAsDouble(x), strict.applyAsDouble(x)) ? 0 : 1;
        }
        SplittableRandom random = new SplittableRandom(1);
        for (int sample = 0; sample < 10_000; sample++) {
            double x = random.nextDouble(low, high), result = function.applyAsDouble(x);
            errorCount += isClose(result, strict.applyAsDouble(x)) ? 0 : 1;
            inversionCount += result <= function.applyAsDouble(Math.nextUp(x)) ? 0 : 1;
        }
        System.out.println(name + ": " + errorCount + " errors, " + inversionCount + " inversions");
    }

    public static void main(String[] args) {
        checkFunction("sin", Math::sin, StrictMath::sin, -1.57, 1.57);
        checkFunction("cos", Math::cos, StrictMath::cos, -3.14, 0);
        checkFunction("tan", Math::tan, StrictMath::tan, -1.57, 1.57);
        checkFunction("exp", Math::exp, StrictMath::exp, -2, 2);
        checkFunction("log", Math::log, StrictMath::log, 0, 100);
        checkFunction("log10", Math::log10, StrictMath::log10, 0, 100);
        checkFunction("cube root", x -> Math.pow(x, 1 / 3.0), x -> StrictMath.pow(x, 1 / 3.0), 0, 100);
        checkFunction("power of 1.01", y -> Math.pow(1.01, y), y -> StrictMath.pow(1.01, y), -50, 50);
        for (double base : MAGNITUDES) {
            for (double exponent : MAGNITUDES) {
                for (int signs = 0; signs < 4; signs++) {
                    double x = signs % 2 == 0 ? base : -base, y = signs < 2 ? exponent : -exponent;
                    if (!isClose(Math.pow(x, y), StrictMath.pow(x, y))) System.out.println("pow(" + x + ", " + y + ") = " + Math.pow(x, y));
                }
            }
        }
        for (int base = -100; base <= 100; base++) {
            for (int exponent = 0; exponent < 54; exponent++) {
                BigInteger power = BigInteger.valueOf(base).pow(exponent);
                if (power.bitLength() > 53) break;
                if (Math.pow(base, exponent) != power.longValue()) System.out.println("inexact: pow(" + base + ", " + exponent + ")");
            }
        }
        for (int exponent = -1074; exponent < 1024; exponent++) {
            if (Math.pow(2, exponent) != Math.scalb(1.0, exponent)) System.out.println("inexact: pow(2, " + exponent + ")");
        }
        for (int exponent = 0; exponent <= 22; exponent++) {
            if (Math.log10(Double.parseDouble("1e" + exponent)) != exponent) System.out.println("inexact: log10(1e" + exponent + ")");
        }
        System.out.println(Math.exp(1) + " " + Math.log(Math.E) + " " + Math.sin(Math.PI) + " " + Math.cos(Math.PI / 2) + " " + Math.tan(Math.PI / 4));
        System.out.println(Math.log(1000) / Math.log(10) + " " + Math.log(1 << 29) / Math.log(2) + " " + Math.pow(27, 1 / 3.0) + " " + Math.sin(Math.PI / 6));
    }
}
