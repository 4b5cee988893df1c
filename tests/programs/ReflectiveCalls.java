import static support.Show.getTrace;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.StackWalker.Option;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.logging.Logger;
import support.Show.Step;

/** Reflective calls have the same stack frames and caller class as on HotSpot. */
public class ReflectiveCalls {
    public static class Target {
        public Target(Throwable thrown) throws Throwable { throw thrown.fillInStackTrace(); }
        public static void fail(Throwable thrown) throws Throwable { throw thrown.fillInStackTrace(); }
        public static Object walk() { return StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES).walk(frames -> frames.limit(4).map(Object::toString).toList()); }
        public static Object caller() { return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    }

    static void showTraces(Step call) {
        System.out.println(getTrace(call));
        System.out.println(getTrace(() -> {
            try {
                call.run();
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }

    public static void main(String[] args) throws Exception {
        // On JDK 25 the result depends on classes that lambda linkage initializes, so the VM must initialize them too.
        show("first descriptor", () -> ClassDesc.ofDescriptor("I").displayName());

        for (Throwable thrown : List.of(new Error(), new NullPointerException(), new ClassCastException())) {
            showTraces(() -> Target.class.getMethod("fail", Throwable.class).invoke(null, thrown));
            showTraces(() -> Target.class.getConstructor(Throwable.class).newInstance(thrown));
        }
        for (String name : List.of("walk", "caller")) show(name, () -> Target.class.getMethod(name).invoke(null));

        Method forName = Class.class.getMethod("forName", String.class);
        showWithMessages("forName", () -> forName.invoke(null, "ReflectiveCalls$Target"));
        showWithMessages("forName of nothing", () -> forName.invoke(null, "Absent"));
        showWithMessages("forName with a loader", () -> Class.class.getMethod("forName", String.class, boolean.class, ClassLoader.class).invoke(null, "java.util.List", false, null));
        showWithMessages("lookup", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        showWithMessages("invoke", () -> Method.class.getMethod("invoke", Object.class, Object[].class).invoke(forName, null, new Object[] {"ReflectiveCalls"}));
        showWithMessages("logger", () -> list(((Logger) Logger.class.getMethod("getLogger", String.class).invoke(null, "named")).getName()));
    }
}
