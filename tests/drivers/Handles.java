import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** The Unsafe instance and the mutable call site that all generated programs share. */
public final class Handles {
    public static final Unsafe UNSAFE;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** A separate class, so that only the programs that use it initialize java.lang.invoke. */
    public static final class Site {
        private static final MethodHandle[] TARGETS = new MethodHandle[4];

        static {
            for (int i = 0; i < TARGETS.length; i++) TARGETS[i] = MethodHandles.constant(int.class, i);
        }

        private static final MutableCallSite SITE = new MutableCallSite(TARGETS[0]);
        private static final MethodHandle INVOKER = SITE.dynamicInvoker();

        public static void setTarget(int value) { SITE.setTarget(TARGETS[value & 3]); }
        public static int invokeTarget() throws Throwable { return (int) SITE.getTarget().invokeExact(); }
        public static int invokeInvoker() throws Throwable { return (int) INVOKER.invokeExact(); }
    }
}
