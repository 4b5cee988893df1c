import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;

/** StackWalker's frames, options and callers, also from methods that are hot. */
public class StackWalking {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    static class Callee {
        static Class<?> caller(boolean ask) { return ask ? WALKER.getCallerClass() : null; }
        static Class<?> lookupClass() { return MethodHandles.lookup().lookupClass(); }
    }
    static class Relay { static Class<?> relay(boolean ask) { return Callee.caller(ask); } }

    public static List<String> frames(StackWalker walker) {
        return walker.walk(frames -> frames.map(f -> f.getClassName() + "." + f.getMethodName() + ":" + f.getLineNumber() + "@" + f.getByteCodeIndex()).toList());
    }
    static List<String> small(boolean ask) { return ask ? frames(WALKER) : null; }
    static List<String> smaller(boolean ask) { return small(ask); }
    static long depth(int n) { return n == 0 ? WALKER.walk(Stream::count) : depth(n - 1); }

    public static void main(String[] args) throws Throwable {
        Method frames = StackWalking.class.getMethod("frames", StackWalker.class);
        show("in a lambda", () -> frames(WALKER));
        System.out.println(frames.invoke(null, WALKER));
        System.out.println(frames.invoke(null, StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES)).toString().contains("Method.invoke"));
        System.out.println(MethodHandles.lookup().unreflect(frames).invoke(WALKER));
        StackWalker.StackFrame top = WALKER.walk(Stream::findFirst).get();
        show("one frame", () -> list(top, top.getDeclaringClass(), top.getMethodType(), top.getDescriptor(), top.getFileName(), top.isNativeMethod()));
        show("classes not retained", () -> StackWalker.getInstance().getCallerClass());
        show("many batches", () -> depth(1500));
        show("nested", () -> WALKER.walk(outer -> outer.limit(2).map(f -> f.getMethodName() + (depth(0) > 5)).toList()));
        show("stream after the walk", () -> WALKER.walk(stream -> stream).count());
        showWithMessages("failure in the walk", () -> WALKER.walk(stream -> { throw new IllegalStateException("inside"); }));
        for (int i = 0; i <= HOT; i++) {
            boolean ask = i % HOT == 0;
            Object caller = Relay.relay(ask), list = smaller(ask), lookupClass = Callee.lookupClass();
            if (ask) System.out.println(list(caller, list, lookupClass));
        }
    }
}
