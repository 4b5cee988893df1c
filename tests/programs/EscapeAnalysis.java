import static support.Show.HOT;

import java.util.List;
import java.util.function.IntToLongFunction;
import support.Digest;

/** Scalar-replaced objects keep their identity, fields and locks when they escape on a cold path. */
public class EscapeAnalysis {
    static final class Pair {
        int a;
        long b;
        byte narrow;
        Object link;
        Pair(int a, long b) { this.a = a; this.b = b; }
        Pair plus(Pair other) { return new Pair(a + other.a, b + other.b); }
        synchronized int lockedA() { return Thread.holdsLock(this) ? a : -1; }
    }
    static final class Carrier extends RuntimeException {
        final Pair pair;
        Carrier(Pair pair) { super(null, null, false, false); this.pair = pair; }
    }

    static Pair escaped;

    static long compareAliases(int n) {
        Pair p = new Pair(n, 1), q = n % 3 == 0 ? p : new Pair(n, 2);
        q.a += 5;
        q.narrow = (byte) n;
        return p.a * 7L + p.narrow + (p == q ? 1000 : 0) + (p.link == null ? 1 : 0);
    }

    static long carryAcrossIterations(int n) {
        Pair current = new Pair(1, 1), previous = current;
        for (int i = 0; i < n % 4; i++) {
            Pair next = current.plus(previous);
            previous = current;
            current = next;
            previous.a++;
        }
        return current.a * 100 + previous.a + current.b;
    }

    static long escapeOnColdPath(int n) {
        Pair p = new Pair(n, n);
        p.link = new Pair(2, 3);
        if (n % 997 == 0) escaped = p;
        p.a++;
        ((Pair) p.link).b += n;
        return p.lockedA() + (escaped == p ? escaped.a + ((Pair) escaped.link).b : 0);
    }

    static long readInHandler(int n) {
        Pair p = new Pair(1, 0);
        try {
            p.a = 2;
            p.b = 100 / (n % 101);
            p.a = 3;
            if (n % 103 == 0) throw new Carrier(p);
            p.a = 4;
        } catch (ArithmeticException e) {
            p.b--;
        } catch (Carrier c) {
            c.pair.a *= 10;
        }
        return p.a + p.b;
    }

    static long allocateBoxesAndArrays(int n) {
        Integer x = n % 300, y = n % 300;
        int[] small = {n, n + 1, 0};
        small[n % 3] = 9;
        return (x == y ? 1 : 0) + small[0] + small[2] + small.length;
    }

    static long retainAcrossCollection(int n) {
        Pair p = new Pair(n, 0);
        p.link = new int[] {n};
        if (n == HOT - 1) System.gc();
        return ((int[]) p.link)[0];
    }

    public static void main(String[] args) {
        List<IntToLongFunction> cases = List.of(EscapeAnalysis::compareAliases, EscapeAnalysis::carryAcrossIterations, EscapeAnalysis::escapeOnColdPath,
            EscapeAnalysis::readInHandler, EscapeAnalysis::allocateBoxesAndArrays, EscapeAnalysis::retainAcrossCollection);
        for (IntToLongFunction f : cases) {
            Digest d = new Digest();
            for (int n = 0; n < HOT; n++) d.add(f.applyAsLong(n));
            System.out.println(d);
        }
    }
}
