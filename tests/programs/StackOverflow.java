// flags: -Xss512k
import static java.lang.invoke.MethodType.methodType;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import support.Show;
import support.Threads;

/** Unbounded recursion through every kind of call throws a recoverable StackOverflowError. */
public class StackOverflow {
    static final Object LOCK = new Object();
    static int entered, left;
    static MethodHandle handle;

    static int plain(int n) { return plain(n + 1) + 1; }
    static void tail() { tail(); }
    static synchronized void locked() { synchronized (LOCK) { locked(); } }
    static void counted() { entered++; try { counted(); } finally { left++; } }
    static int bounded(int n) { return n == 0 ? 0 : bounded(n - 1) + 1; }
    static int catchInDeepestFrame() { try { return catchInDeepestFrame(); } catch (StackOverflowError e) { return 7; } }
    public static void reflective() throws Throwable { call(StackOverflow.class, "reflective"); }
    static void byHandle() throws Throwable { handle.invokeExact(); }
    static void recurseThroughNative() { AccessController.doPrivileged((PrivilegedAction<Object>) () -> { recurseThroughNative(); return null; }); }
    static class Endless { final Endless next = new Endless(); }
    static class Initializer { static int value = plain(0); }

    /** Each loadClass call from the VM requests another class from the VM. */
    static class Bottomless extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return Class.forName("C".concat(Integer.toString(entered++)), false, this);
        }
    }

    static void overflow(String label, Show.Step step) {
        show(label, () -> {
            try {
                step.run();
                return "returned";
            } catch (InvocationTargetException e) {
                Throwable cause = e;
                while (cause.getCause() != null) cause = cause.getCause();
                throw cause;
            }
        });
    }

    public static void main(String[] args) throws Throwable {
        handle = MethodHandles.lookup().findStatic(StackOverflow.class, "byHandle", methodType(void.class));
        // Initialization or linkage that first runs on a full stack could fail permanently.
        show("warm", () -> new InvocationTargetException(null).getCause());
        for (int round = 0; round < 2; round++) {
            overflow("plain", () -> plain(0));
            overflow("no arguments", StackOverflow::tail);
            overflow("constructor", Endless::new);
            overflow("locked", StackOverflow::locked);
            show("locks released", () -> list(Thread.holdsLock(LOCK), Thread.holdsLock(StackOverflow.class)));
            entered = left = 0;
            overflow("finally", StackOverflow::counted);
            show("every finally ran", () -> entered == left);
            overflow("reflection", StackOverflow::reflective);
            overflow("method handle", StackOverflow::byHandle);
            overflow("privileged", StackOverflow::recurseThroughNative);
            overflow("class loading", () -> new Bottomless().loadClass("C"));
            overflow("library", () -> { List<Object> list = new ArrayList<>(); list.add(list); list.hashCode(); });
            overflow("initializer", () -> Initializer.value++);
            show("caught at the top", () -> catchInDeepestFrame());
            show("outlived", () -> bounded(2000));
        }
        try {
            plain(0);
        } catch (StackOverflowError e) {
            show("trace", () -> list(e.getMessage(), e.getStackTrace().length, e.getStackTrace()[1]));
        }
        Threads.start(() -> overflow("in a thread", () -> plain(0))).join();
        Thread roomy = new Thread(null, () -> show("a larger stack", () -> bounded(200_000)), "roomy", 128 << 20);
        roomy.start();
        roomy.join();
    }
}
