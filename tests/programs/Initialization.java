import static java.lang.invoke.MethodType.methodType;
import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;

/** What triggers a class initializer, what does not, and in which order they run. */
public class Initialization {
    static int logEvent(String event) { System.out.println("  " + event); return 1; }

    interface Plain { int X = logEvent("Plain"); }
    interface Root { int X = logEvent("Root"); default void root() {} }
    interface Defaults extends Root, Plain { int Y = logEvent("Defaults"); default void other() {} }
    interface Derived extends Unused { int Z = logEvent("Derived"); }
    interface Unused { int U = logEvent("Unused"); default void unused() {} }
    interface Helper { int H = logEvent("Helper"); static int help() { return 2; } }
    static class Parent { static int inherited = logEvent("Parent"); static int method() { return 3; } }
    static class Child extends Parent implements Defaults { static { logEvent("Child"); } }
    static class Lazy { static final int CONSTANT = 7; static final String TEXT = "text"; static { logEvent("Lazy"); } }
    static class Stored { static int value = logEvent("Stored"); }
    static class Made { static { logEvent("Made"); } Made(int argument) {} }
    static class Called { static { logEvent("Called"); } static int with(int argument) { return argument; } }
    static class Empty { static { logEvent("Empty"); } static void nothing() {} }
    static class Reflected { public static int value = logEvent("Reflected"); }
    static class Handled { static { logEvent("Handled"); } static int run() { return 4; } }
    static class Hen { static final int A = Egg.B + 1; }
    static class Egg { static final int B = Hen.A + 10; }
    static class Early extends Late { static int own = logEvent("Early"); }
    static class Late { static int seen = Early.own + logEvent("Late"); }

    /** Its methods become hot before its static final field is assigned. */
    static class Unfinished {
        static final long BEFORE = sum();
        static final int VALUE = Integer.parseInt("5");
        static final long AFTER = sum();
        static int value() { return VALUE; }
        static long sum() { long sum = 0; for (int i = 0; i < HOT; i++) sum += value(); return sum; }
    }

    static class Rare { static int value = logEvent("Rare"); }
    static int readOnColdPath(int i) { return i == HOT ? Rare.value : 0; }

    public static void main(String[] args) throws Throwable {
        show("passive", () -> list(Lazy.CONSTANT, Lazy.TEXT, new Lazy[1].length, Lazy.class.getName(), (Object) args instanceof Lazy));
        show("forName without", () -> Class.forName("Initialization$Lazy", false, Initialization.class.getClassLoader()).getDeclaredFields().length);
        show("forName of an array", () -> Class.forName("[LInitialization$Lazy;"));
        show("forName", () -> Class.forName("Initialization$Lazy"));
        show("inherited members", () -> Child.inherited + Child.method());
        show("new", () -> new Child() != null);
        show("interface field", () -> Child.Y + Plain.X + Derived.Z);
        show("interface method", () -> Helper.help());
        show("store", () -> Stored.value = logEvent("value"));
        show("new before arguments", () -> new Made(logEvent("argument")) != null);
        show("call after arguments", () -> Called.with(logEvent("argument")));
        showCompletion("empty method", () -> Empty.nothing());
        Field field = Reflected.class.getField("value");
        MethodHandle handle = MethodHandles.lookup().findStatic(Handled.class, "run", methodType(int.class));
        show("field read", () -> field.get(null));
        show("handle call", () -> (int) handle.invokeExact());
        show("cycle", () -> Hen.A + " " + Egg.B);
        show("superclass reads subclass", () -> Early.own + " " + Late.seen);
        show("hot during initialization", () -> list(Unfinished.BEFORE, Unfinished.AFTER, Unfinished.sum()));
        for (int i = 0; i <= HOT; i++) {
            if (i == HOT) logEvent("last iteration");
            readOnColdPath(i);
        }
    }
}
