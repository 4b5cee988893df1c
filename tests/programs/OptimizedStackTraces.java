import static support.Show.HOT;
import static support.Show.getTrace;
import static support.Show.list;
import static support.Show.showWithMessages;

import java.util.Arrays;
import java.util.List;

/** Stack traces, handlers and callers stay exact after inlining and on-stack replacement. */
public class OptimizedStackTraces {
    interface Source { int at(int index); }
    static final class Box implements Source {
        final int[] values;
        Box next;
        Box(int size) {
            values = new int[size];
        }
        public int at(int index) {
            return values[index];
        }
        synchronized int locked(int index) {
            return at(index);
        }
    }

    static int divide(int a, int b) { return a / b; }
    static int readNextBox(Box box) { return box.next.at(0); }
    static int length(Object text) { return ((String) text).length(); }
    static int check(int n) {
        if (n < 0) throw new IllegalArgumentException();
        return n;
    }
    static int middle(Box box, Source source, int fault) {
        int sum = divide(1, fault == 1 ? 0 : 1);
        sum += source.at(fault == 2 ? 9 : 0);
        sum += readNextBox(fault == 3 ? box.next : box);
        sum += length(fault == 4 ? box : "text");
        sum += check(fault == 5 ? -1 : 0);
        sum += new Box(fault == 6 ? -1 : 0).values.length;
        sum += box.locked(fault == 7 ? -1 : 0);
        sum += (fault == 8 ? null : box).at(0);
        sum += "text".charAt(fault == 9 ? 9 : 0);
        return sum + Math.addExact(fault == 10 ? Integer.MAX_VALUE : 0, 1);
    }
    static int outer(Box box, int fault) { return middle(box, box, fault) + 1; }

    static int callWithHandler(int n) {
        try {
            return divide(100, n);
        } catch (ArithmeticException e) {
            return -e.getStackTrace()[1].getLineNumber();
        }
    }

    static String captureTrace(boolean capturesTrace) { return capturesTrace ? Arrays.toString(new Throwable().getStackTrace()) : null; }
    static String forwardCapture(boolean capturesTrace) { return captureTrace(capturesTrace); }

    /** Called once, with values of every width live across the loop. */
    static String runLongLoop(Box box, int count) {
        long sum = 1L << 40;
        double half = 0.5;
        String label = "loop" + count;
        int i = 0;
        try {
            synchronized (box) {
                for (; ; i++) {
                    for (int j = 0; j < 2; j++) half += j;
                    sum += outer(box, i == count ? 2 : 0);
                }
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return list(label, i, sum, half, Thread.holdsLock(box), e.getStackTrace()).toString();
        }
    }

    public static void main(String[] args) {
        Box box = new Box(1);
        box.next = new Box(1);
        for (String phase : List.of("cold", "hot")) {
            for (int i = 1; i <= 10; i++) {
                int fault = i;
                System.out.println(phase + " " + getTrace(() -> outer(box, fault)) + " " + Thread.holdsLock(box));
            }
            showWithMessages("message", () -> outer(box, 3));
            showWithMessages("receiver message", () -> outer(box, 8));
            System.out.println(callWithHandler(0) + " " + forwardCapture(true));
            System.out.println(runLongLoop(box, HOT));
            for (int i = 1; i < HOT; i++) { callWithHandler(i); forwardCapture(false); }
        }
    }
}
