import static support.Show.HOT;
import static support.Show.call;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SwitchPoint;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import support.ClassBuilder;

/** Hot code in which an incorrect optimization would read invalid memory, use a stale value or omit a GC root. */
public class OptimizerEdgeCases {
    static final class Cell { int value; Cell(int value) { this.value = value; } }
    static class Holder { Cell cell = new Cell(3); }
    /** `bits` has the same offset as `Holder.cell`, and is not a valid address. */
    static class NonHolder { int bits = 0x7654_3210; }

    static Object garbage;

    /** The loads are loop-invariant, but must not be hoisted above their type tests. */
    static int loadAfterTypeTest(Object value, int iterationCount) {
        int sum = 0;
        for (int i = 0; i < iterationCount; i++) {
            if (value instanceof Holder holder) sum += holder.cell.value;
            else sum++;
        }
        return sum;
    }

    static int loadAfterCast(Object value, boolean isHolder, int iterationCount) {
        int sum = 0;
        for (int i = 0; i < iterationCount; i++) {
            if (isHolder) sum += ((Holder) value).cell.value;
            else sum++;
        }
        return sum;
    }

    static int loadElementAfterTypeTest(Object value, int iterationCount) {
        int sum = 0;
        for (int i = 0; i < iterationCount; i++) {
            if (value instanceof int[][] rows) sum += rows[0][0] + rows[0].length;
            else sum++;
        }
        return sum;
    }

    static long checkGuardedLoads() {
        long sum = 0;
        for (int i = 0; i < HOT; i++) {
            boolean isHolder = i % 4 != 0;
            sum += loadAfterTypeTest(isHolder ? new Holder() : new NonHolder(), 4);
            sum += loadAfterCast(isHolder ? new Holder() : new NonHolder(), isHolder, 4);
            sum += loadElementAfterTypeTest(isHolder ? new int[][] {{5}} : new int[] {0x7654_3210}, 4);
        }
        return sum;
    }

    /** At the allocation, the only remaining uses of the cells are the moves on the back edge. */
    static int rotate(int iterationCount) {
        Cell a = new Cell(1), b = new Cell(20), c = new Cell(300);
        int sum = 0;
        for (int i = 0; i < iterationCount; i++) {
            sum = sum * 3 + a.value;
            Cell first = a;
            a = b;
            b = c;
            c = first;
            garbage = new byte[4000];
        }
        return sum;
    }

    static long checkRotatedReferences() {
        long sum = 0;
        // A missing GC root is detectable only after the nursery has been overwritten.
        for (int i = 0; i < 6; i++) sum += rotate(5000);
        return sum;
    }

    /** The field is read and tested at both entries of an irreducible loop, and is written in the loop. */
    static long checkIrreducibleLoop() throws Throwable {
        Class<?> c = new ClassBuilder("Irreducible").addField(ClassBuilder.PS, "n", "I").addStaticMethod("run(II)I", """
            ldc 0 istore 2
            iload 0 ifeq side
                getstatic Irreducible.n:I iflt done
            head:
                iload 2 getstatic Irreducible.n:I iadd istore 2
                iload 1 putstatic Irreducible.n:I
            middle:
                iload 2 getstatic Irreducible.n:I ixor istore 2
                iload 2 ldc 255 iand iload 1 iadd putstatic Irreducible.n:I
                iinc 1 -1 iload 1 ifgt head
            done:
                iload 2 ireturn
            side:
                getstatic Irreducible.n:I iflt done goto middle""").load();
        long sum = 0;
        for (int i = 0; i < HOT; i++) sum = sum * 31 + (int) call(c, "run", i % 3, 4);
        return sum;
    }

    record Level(int number) {}
    static int entered, exited;

    static int recurse(int number) {
        Level level = new Level(number);
        entered++;
        try {
            return recurse(number + 1) + level.number();
        } finally {
            exited += level.number() == number ? 1 : 1000;
        }
    }

    /** The call in the handler was inlined, so it must not overflow the stack during unwinding. */
    static boolean checkHandlersAfterOverflow() {
        for (int i = 0; i < 3; i++) {
            try {
                recurse(0);
            } catch (StackOverflowError e) {
                exited += e.getStackTrace().length == 0 ? 1 : 0;
            }
        }
        return entered == exited;
    }

    static final SwitchPoint SWITCH = new SwitchPoint();
    static final MethodHandle GUARDED = SWITCH.guardWithTest(MethodHandles.constant(int.class, 1), MethodHandles.constant(int.class, 2));

    /** The JDK customizes the LambdaForm of a hot handle, possibly after the loop was optimized for the previous form. */
    static Object checkCustomizedHandle() throws Throwable {
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long sum = 0, before = classes.getTotalLoadedClassCount();
        for (int i = 0; i < HOT; i++) {
            if (i == HOT / 2) SwitchPoint.invalidateAll(new SwitchPoint[] {SWITCH});
            sum += (int) GUARDED.invokeExact();
        }
        return sum + " " + (classes.getTotalLoadedClassCount() - before < 500);
    }

    public static void main(String[] args) {
        show("guarded loads", () -> checkGuardedLoads());
        show("rotating references", () -> checkRotatedReferences());
        show("irreducible loop", () -> checkIrreducibleLoop());
        show("handlers after overflow", () -> checkHandlersAfterOverflow());
        show("customized handle", () -> checkCustomizedHandle());
    }
}
