import static support.Show.HOT;
import static support.Show.getTrace;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

/** A failed initializer is reported once by its cause and afterwards as NoClassDefFoundError. */
public class InitializationFailure {
    static int fail(RuntimeException e) { throw e; }

    static class Broken { static int value = fail(new IllegalStateException("broken")); static void call() {} }
    static class Heir extends Broken { static int own = 1; }
    static class Fatal { static { if (true) throw new AssertionError("fatal"); } }
    static class Dependent { static int value = Inner.value; }
    static class Inner { static int value = fail(new ArithmeticException("inner")); }
    interface Face { int VALUE = fail(new SecurityException("face")); default void run() {} }
    static class Implementor implements Face {}
    static class Traced { static int value = fail(new IllegalStateException()); }

    /** An instance escapes and its static method gets hot before the initializer fails. */
    static class Escaping {
        static {
            escaped = new Escaping();
            for (int i = 0; i < HOT; i++) touch();
            fail(new IllegalStateException("late"));
        }
        static int one() { return 1; }
        int two() { return 2; }
    }
    static Escaping escaped;
    static int touch() { return Escaping.one(); }

    public static void main(String[] args) {
        showWithMessages("first", () -> Broken.value);
        showWithMessages("again", () -> Broken.value);
        showCompletion("call", () -> Broken.call());
        show("new", () -> new Broken());
        show("subclass", () -> Heir.own);
        show("subclass again", () -> Heir.own);
        show("forName", () -> Class.forName("InitializationFailure$Broken"));
        show("still usable as a type", () -> new Broken[2].length + " " + Broken.class.getSimpleName());
        showWithMessages("error is not wrapped", () -> new Fatal());
        show("after an error", () -> new Fatal());
        showWithMessages("nested", () -> Dependent.value);
        showWithMessages("interface", () -> new Implementor());
        show("interface again", () -> Face.VALUE);
        show("escaping", () -> touch());
        show("same site afterwards", () -> touch());
        show("escaped instance", () -> escaped.two());
        show("trace", () -> getTrace(() -> {
            try { Traced.value++; } catch (ExceptionInInitializerError e) { throw e.getCause(); }
        }));
    }
}
