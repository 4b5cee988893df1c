import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;

import java.util.List;

/** Operands that are on the stack while their variable changes, and the order of checks within one instruction. */
public class EvaluationOrder {
    int field = 1;
    long wide = 1;
    static int counter;

    int bump() { return field += 10; }
    static int next() { return ++counter; }
    static int mix(int a, int b, int c) { return a * 10_000 + b * 100 + c; }
    static int overwriteParameters(int a, int b) { a += b; b = a * 2; return a + b; }

    static long modifyPendingOperands(int n) {
        int[] a = {3, 2, 1, 0};
        int i = n & 1, j = 2;
        a[i++] = i++;
        a[i] = i = 0;
        a[a[i]] += a[++i];
        long sum = mix(i, i = 5, i++) + (j + (j = 7) * j) + (i - i--) + overwriteParameters(j, j) + j;
        i = i++ + ++i;
        j = j++;
        sum += i + (n > 0 ? i = 9 : i++) + i;
        long x = n, y = sum;
        x = y + (y = x) * 0;
        i ^= j ^= i ^= j;
        EvaluationOrder o = new EvaluationOrder(), first = o;
        sum += o.field + o.bump() + o.field;
        o.field = (o = new EvaluationOrder()).field + 100;
        sum += (o.wide += o.wide++ << 33) + first.field;
        counter = n;
        sum += counter + next() * counter;
        return ((sum * 31 + x) * 31 + y) * 31 + mix(i, j, a[0] + a[1] * 2 + a[2] * 4);
    }

    static int readLocalsInHandler(int[] a, int n) {
        int stage = 0;
        try {
            stage = 1;
            stage = a[n];
            stage += 10 / n;
            stage = 4;
            return a[n + 1];
        } catch (RuntimeException e) {
            return -stage;
        } finally {
            stage = 99;
        }
    }

    static long rotate(int n) {
        long a = 1, b = 2, c = 3;
        for (int i = 0; i < n; i++) { long t = a; a = b; b = c; c = t + a; }
        return a ^ b * 3 ^ c * 5;
    }

    public static void main(String[] args) {
        int[] three = {5, 6, 7};
        for (String phase : List.of("cold", "hot")) {
            show(phase, () -> list(modifyPendingOperands(0), modifyPendingOperands(1), rotate(5), rotate(HOT)));
            show("handlers", () -> list(readLocalsInHandler(null, 0), readLocalsInHandler(three, 0), readLocalsInHandler(three, 1), readLocalsInHandler(three, 2), readLocalsInHandler(three, 3)));
            for (int i = 0; i < HOT; i++) { modifyPendingOperands(i); readLocalsInHandler(three, i % 50 == 0 ? 2 : 1); }
        }
        int[] none = null;
        EvaluationOrder nobody = null;
        Object[] strings = new String[1];
        counter = 0;
        show("value before null check", () -> none[next()] = next());
        show("arguments before null check", () -> nobody.equals(next()));
        show("null check before compound value", () -> nobody.field += next());
        show("division before bounds", () -> three[9] = 1 / (three[0] - 5));
        show("bounds before store check", () -> strings[1] = 1);
        show("all sizes before any check", () -> new int[-1][next()]);
        show("evaluated", () -> counter);
    }
}
