package support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Prints results in a form that is the same on every run. */
public final class Show {
    /** Enough calls or iterations for the VM to optimize the code that they run. */
    public static final int HOT = 20_000;

    public interface Action { Object run() throws Throwable; }
    public interface Step { void run() throws Throwable; }

    /** Prints the result of `action`, or the class of its exception. */
    public static void show(String label, Action action) {
        print(label, action, false);
    }

    /** Like {@link #show}, with the messages and causes of what was thrown. */
    public static void showWithMessages(String label, Action action) {
        print(label, action, true);
    }

    /** Like {@link #showWithMessages}, for an action with no value. */
    public static void showCompletion(String label, Step step) {
        showWithMessages(label, () -> { step.run(); return "done"; });
    }

    private static void print(String label, Action action, boolean messages) {
        String text;
        try {
            text = text(action.run());
        } catch (Throwable t) {
            text = "threw " + (messages ? describe(t) : t.getClass().getName());
        }
        System.out.println(label + ": " + text);
    }

    /** Formats `value` as ASCII text, including the elements of arrays. */
    public static String text(Object value) {
        String wrapped = Arrays.deepToString(new Object[] {value});
        StringBuilder ascii = new StringBuilder();
        for (char c : wrapped.substring(1, wrapped.length() - 1).toCharArray()) {
            if (c == '\n' || c >= ' ' && c <= '~') ascii.append(c);
            else ascii.append("\\u").append(Integer.toHexString(c));
        }
        return ascii.toString();
    }

    /** Messages without identity hashes and the addresses in the names of hidden classes. */
    private static String describe(Throwable t) {
        String text = text(t).replaceAll("@(0x)?[0-9a-f]{4,}|/0x[0-9a-f]+", "@");
        return t.getCause() == null ? text : text + " <- " + describe(t.getCause());
    }

    public static List<Object> list(Object... values) {
        List<Object> texts = new ArrayList<>();
        for (Object value : values) texts.add(text(value));
        return texts;
    }

    /** Returns the methods and lines in the stack trace of the exception that `step` throws, down to this method's caller. */
    public static String getTrace(Step step) {
        try {
            step.run();
        } catch (Throwable t) {
            StringBuilder out = new StringBuilder(t.getClass().getSimpleName());
            for (StackTraceElement frame : t.getStackTrace()) {
                if (frame.getMethodName().equals("getTrace")) break;
                out.append(" < ").append(frame.getClassName()).append('.').append(frame.getMethodName());
                out.append(':').append(frame.getLineNumber());
            }
            return out.toString();
        }
        return "nothing thrown";
    }

    /** Calls the public static method `name`, and rethrows its exception. */
    public static Object call(Class<?> c, String name, Object... args) throws Throwable {
        for (Method m : c.getMethods()) {
            if (!m.getName().equals(name)) continue;
            try {
                return m.invoke(null, args);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
        throw new AssertionError(name);
    }

    /** Runs the garbage collector until `condition` holds. Returns false after a timeout of about five seconds. */
    public static boolean collectUntil(BooleanSupplier condition) throws InterruptedException {
        for (int pause = 0; pause < 100; pause++) {
            System.gc();
            Thread.sleep(pause);
            if (condition.getAsBoolean()) return true;
        }
        return false;
    }

    private Show() {}
}
