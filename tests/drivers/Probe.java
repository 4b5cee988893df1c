import java.lang.reflect.Array;

/** The driver's interface for generated programs. Values passed to note go into one hash, and with -Dtrace into a list. */
public final class Probe {
    public interface Subject { void noteFields(); }

    private static final boolean TRACES = Boolean.getBoolean("trace");
    private static final StringBuilder TRACE = new StringBuilder();

    public static int round;
    public static Object receiver, polymorphicValue, garbage;
    private static int recursionBudget;
    private static long hash;

    static void reset() {
        hash = 0;
        TRACE.setLength(0);
    }

    static void startRound(int round, Object receiver) {
        Probe.round = round;
        Probe.receiver = receiver;
        polymorphicValue = round % 5 < 3 ? receiver : round == 13 ? null : round % 2 == 0 ? "text" : new long[] {-1, -1, -1, -1};
        recursionBudget = 3;
        if (TRACES) TRACE.append("|round ").append(round);
    }

    static String getResult() { return "ran".concat(TRACE.append('|').append(hash).toString()); }

    public static boolean mayRecurse() { return recursionBudget-- > 0; }

    /** Under --gc-stress this is where most collections happen. */
    public static void allocateGarbage() {
        for (int i = 0; i < 60; i++) garbage = new Object();
    }

    public static void note(int value) { note((long) value); }
    public static void note(float value) { note(Float.floatToIntBits(value)); }
    public static void note(double value) { note(Double.doubleToLongBits(value)); }

    public static void note(long value) {
        hash = (hash ^ hash >>> 29 ^ value) * 0x9E3779B97F4A7C15L + 1;
        if (TRACES) TRACE.append('|').append(value);
    }

    private static void noteText(String text) {
        if (TRACES) TRACE.append('|').append(text);
        else note(text == null ? 0 : text.hashCode());
    }

    public static void note(Object value) {
        if (Faults.EXHAUSTS_HEAP) {
            if (value instanceof Throwable thrown) Faults.checkThrowable(thrown);
            return;
        }
        noteText(value == null ? null : value.getClass().getName());
        if (value instanceof Subject subject) {
            subject.noteFields();
            note(Thread.holdsLock(value) ? 1 : 0);
        } else if (value instanceof String || value instanceof Integer) {
            note(value.hashCode());
        } else if (value instanceof Throwable thrown) {
            noteThrowable(thrown);
        } else if (value instanceof Object[] objects) {
            for (Object each : objects) note(each);
        } else if (value instanceof boolean[] booleans) {
            for (boolean each : booleans) note(each ? 1 : 0);
        } else if (value instanceof long[] longs) {
            for (long each : longs) note(each);
        } else if (value != null && value.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(value); i++) note(Array.getDouble(value, i));
        }
    }

    /** HotSpot renumbers a local that holds a reference at one `jsr` and a primitive at another. */
    private static String removeLocalNumber(String message) {
        int start = message == null ? -1 : message.indexOf("<local");
        return start < 0 ? message : message.substring(0, start).concat(message.substring(message.indexOf('>', start)));
    }

    /** Other messages may name a loader by its address. */
    private static void noteThrowable(Throwable thrown) {
        // The depth of a stack overflow depends on the VM, and HotSpot preallocates OutOfMemoryError without a trace.
        if (thrown instanceof VirtualMachineError) return;
        if (thrown instanceof RuntimeException && !(thrown instanceof ClassCastException)) {
            noteText(removeLocalNumber(thrown.getMessage()));
        }
        for (StackTraceElement frame : thrown.getStackTrace()) {
            noteText(frame.getMethodName());
            note(frame.getLineNumber());
            if (frame.getMethodName().equals("run")) break;
        }
    }
}
