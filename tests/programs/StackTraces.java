import static java.lang.invoke.MethodType.methodType;
import static support.Show.getTrace;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.List;

/** Frames and line numbers of traces, through constructors, lambdas, natives, reflection and handles. */
public class StackTraces {
    static class Special extends RuntimeException {
        Special() { this("special"); }
        Special(String message) { super(message); }
        @Override public Throwable fillInStackTrace() { return super.fillInStackTrace(); }
    }
    static class Silent extends RuntimeException { Silent() { super(null, null, false, false); } }
    static class Base { Base(int n) { fail(n); } }
    static class Derived extends Base { Derived() { super(0); } }
    interface Face<T> { default void go(T t) { run(t); } void run(T t); }
    static class Bridged implements Face<String> { public void run(String s) { fail(s.length()); } }

    public static int fail(int n) {
        return 1
            / n;
    }

    static void recurse(int depth) {
        if (depth == 0) throw new Special();
        recurse(depth - 1);
    }

    static void cleanUp() {
        try (AutoCloseable resource = () -> { throw new IOException("closing"); }) {
            recurse(1);
        } catch (Exception e) {
            throw new IllegalStateException("wrapped", e);
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle fail = MethodHandles.lookup().findStatic(StackTraces.class, "fail", methodType(int.class, int.class));
        Special early = new Special();
        System.out.println(getTrace(() -> recurse(2)));
        System.out.println(getTrace(() -> { throw early; }));
        System.out.println(getTrace(() -> { throw early.fillInStackTrace(); }));
        System.out.println(getTrace(() -> { throw new Silent(); }));
        System.out.println(getTrace(Derived::new));
        System.out.println(getTrace(() -> new Bridged().go("")));
        System.out.println(getTrace(() -> List.of(0).forEach(StackTraces::fail)));
        System.out.println(getTrace(() -> MethodHandles.insertArguments(fail, 0, 0).invoke()));
        System.out.println(getTrace(() -> System.arraycopy(args, 0, args, 1, 1)));
        System.out.println(getTrace(() -> "text".charAt(4)));
        System.out.println(getTrace(() -> Math.addExact(Integer.MAX_VALUE, 1)));
        System.out.println(getTrace(() -> new Object().notify()));
        try {
            StackTraces.class.getMethod("fail", int.class).invoke(null, 0);
        } catch (InvocationTargetException e) {
            e.getCause().printStackTrace(System.out);
        }
        try {
            cleanUp();
        } catch (IllegalStateException e) {
            e.printStackTrace(System.out);
        }
        try {
            recurse(2000);
        } catch (Special e) {
            show("deep traces are cut", () -> e.getStackTrace().length);
        }
        show("own thread", () -> Thread.currentThread().getStackTrace());
    }
}
