import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import support.Digest;

/** BigInteger's inner loops, with carries through whole words and sizes on both sides of each algorithm's threshold. */
public class BigNumbers {
    public static void main(String[] args) {
        Random random = new Random(3);
        List<BigInteger> values = new ArrayList<>(List.of(BigInteger.ZERO, BigInteger.ONE));
        for (int bits : new int[] {31, 32, 33, 64, 65, 96, 160, 640, 672, 2600, 4200}) {
            values.add(BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE));
            values.add(new BigInteger(bits, random).setBit(bits - 1).negate());
        }
        for (BigInteger a : values) {
            Digest products = new Digest(), quotients = new Digest(), shifts = new Digest();
            for (BigInteger b : values) {
                products.add(a.multiply(b).hashCode()).add(a.add(b).hashCode()).add(a.subtract(b).hashCode());
                if (b.signum() != 0) quotients.add(Arrays.hashCode(a.divideAndRemainder(b)));
            }
            for (int n : new int[] {0, 1, 31, 32, 33, 95}) shifts.add(a.shiftLeft(n).hashCode()).add(a.shiftRight(n).hashCode());
            show(a.bitLength() + " bits", () -> list(products, quotients, shifts, a.pow(2).hashCode(), a.toString().hashCode(), new BigInteger(a.toString()).equals(a)));
        }
        for (int bits : new int[] {32, 64, 96, 512, 544}) {
            BigInteger odd = new BigInteger(bits, random).setBit(bits - 1).setBit(0), base = new BigInteger(bits + 5, random), exponent = new BigInteger(70, random);
            show("modPow " + bits, () -> list(base.modPow(exponent, odd).hashCode(), base.modPow(exponent, odd.shiftLeft(3)).hashCode(), base.gcd(odd)));
        }
        show("decimal", () -> new BigDecimal(2).sqrt(new MathContext(60)).divide(new BigDecimal("0.7"), 50, RoundingMode.HALF_EVEN));
        showWithMessages("by zero", () -> BigInteger.TEN.divide(BigInteger.ZERO));
    }
}
