/** Number theory and arithmetic. */
public class Numeric {
    static final long MOD = 1_000_000_007L;

    static long totients(int n) {
        int[] phi = new int[n + 1];
        for (int i = 0; i <= n; i++) phi[i] = i;
        long sum = 0;
        for (int p = 2; p <= n; p++) {
            if (phi[p] == p) {
                for (int k = p; k <= n; k += p) phi[k] -= phi[k] / p;
            }
            sum += phi[p];
        }
        return sum;
    }

    static long oddSieve(int n) {
        byte[] prime = new byte[n];
        for (int i = 1; i < n; i += 2) prime[i] = 1;
        for (int i = 3; i * i < n; i += 2) {
            if (prime[i] == 0) continue;
            int multiple = i * i;
            while (multiple < n) {
                prime[multiple] = 0;
                multiple += 2 * i;
            }
        }
        int count = 0;
        for (byte flag : prime) count += flag;
        return count;
    }

    static int gcd(int a, int b) {
        while (b != 0) {
            int r = a % b;
            a = b;
            b = r;
        }
        return a;
    }

    static long coprimes(int n) {
        int count = 0;
        for (int a = 1; a <= n; a++) {
            for (int b = 1000; b > 900; b--) {
                if (gcd(a, b) == 1) count++;
            }
        }
        return count;
    }

    static long collatz(int n) {
        int longest = 0;
        for (int start = 1; start < n; start++) {
            long x = start;
            int steps = 0;
            while (x != 1) {
                x = x % 2 == 0 ? x / 2 : 3 * x + 1;
                steps++;
            }
            if (steps > longest) longest = steps;
        }
        return longest;
    }

    static long power(long base, long exponent) {
        long result = 1;
        while (exponent > 0) {
            if ((exponent & 1) == 1) result = result * base % MOD;
            base = base * base % MOD;
            exponent >>= 1;
        }
        return result;
    }

    static long inverses(int n) {
        long sum = 0;
        for (int i = 1; i <= n; i++) sum = (sum + power(i, MOD - 2)) % MOD;
        return sum;
    }

    static long longMultiplication(int n) {
        int[] digits = new int[200];
        digits[0] = 1;
        long sum = 0;
        for (int round = 0; round < n; round++) {
            int carry = 0;
            for (int i = 0; i < digits.length; i++) {
                int product = digits[i] * 37 + carry;
                digits[i] = product % 10000;
                carry = product / 10000;
            }
            sum += carry;
        }
        return sum;
    }

    static double curve(double x) {
        return Math.sqrt(1.0 + x * x) / (2.0 + x);
    }

    static long simpson(int n) {
        double h = 3.0 / n, area = 0.0;
        for (int i = 0; i < n; i++) {
            double x = i * h;
            area += h / 6 * (curve(x) + 4 * curve(x + 0.5 * h) + curve(x + h));
        }
        return (long) (area * 1e9);
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(totients(190_000));
        System.out.println(oddSieve(530_000));
        System.out.println(coprimes(1700));
        System.out.println(collatz(11_000));
        System.out.println(inverses(20_000));
        System.out.println(longMultiplication(3100));
        System.out.println(simpson(230_000));
    }
}
