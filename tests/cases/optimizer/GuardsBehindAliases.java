// An access stays behind its type guard however the guarded reference reaches it: by a repeated element load, a
// forwarded store, a caught throw, a method handle or a cast that has only seen null.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

public class GuardsBehindAliases {
    static class Inner { int value = 5; }
    static class Outer { Inner inner = new Inner(); }
    static class Bits { int bits = -1000; int more = -1000; }
    static class Signal extends RuntimeException {
        Inner inner = new Inner();
        Signal() { super(null, null, false, false); }
        int getKind() { return 1; }
    }
    static class OtherSignal extends RuntimeException {
        int bits = -1000;
        OtherSignal() { super(null, null, false, false); }
    }

    static final MethodHandle READ_IF_OUTER = createHandle();

    static MethodHandle createHandle() {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType type = MethodType.methodType(int.class, Object.class);
            MethodHandle read = lookup.findStatic(GuardsBehindAliases.class, "read", type.changeParameterType(0, Outer.class));
            MethodHandle test = lookup.findVirtual(Class.class, "isInstance", type.changeReturnType(boolean.class));
            MethodHandle zero = MethodHandles.dropArguments(MethodHandles.constant(int.class, 0), 0, Object.class);
            return MethodHandles.guardWithTest(test.bindTo(Outer.class), read.asType(type), zero);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int read(Outer outer) { return outer.inner.value; }

    static int readRepeatedElement(Object[] array) {
        int total = 0;
        for (int i = 0; i < 8; i++) {
            Object first = array[0];
            if (first != null && array instanceof Outer[] outers) total += outers[0].inner.value;
        }
        return total;
    }

    static int readForwardedStore(Outer[] array, Object value) {
        int total = 0;
        for (int i = 0; i < 8; i++) {
            if (value.hashCode() == -1000) continue;
            ((Object[]) array)[0] = value;
            total += array[0].inner.value;
        }
        return total;
    }

    static int readCaught(RuntimeException exception) {
        int total = 0;
        for (int i = 0; i < 8; i++) {
            try {
                if (exception instanceof Signal && ((Signal) exception).getKind() == 1) throw exception;
            } catch (Signal signal) {
                total += signal.inner.value;
            }
        }
        return total;
    }

    static int readThroughHandle(Object value) throws Throwable {
        int total = 0;
        for (int i = 0; i < 8; i++) total += (int) READ_IF_OUTER.invokeExact(value);
        return total;
    }

    static int readAfterNullCast(Object value, int skipped) {
        int total = 0;
        for (int i = 0; i < 8; i++) {
            if (i >= skipped) total += readOrZero((Outer) value);
        }
        return total;
    }

    static int readOrZero(Outer outer) { return outer == null ? 0 : outer.inner.value; }

    public static void main(String[] arguments) throws Throwable {
        Object[] values = {new Outer(), new Bits()};
        Object[][] arrays = {new Outer[] {new Outer()}, new Bits[] {new Bits()}};
        RuntimeException[] exceptions = {new Signal(), new OtherSignal()};
        long total = 0;
        for (int i = 0; i < 20_000; i++) {
            int choice = i % 3 / 2;
            total += readRepeatedElement(arrays[choice]) + readCaught(exceptions[choice]);
            total += readThroughHandle(values[choice]) + readOrZero((Outer) values[0]);
            total += readForwardedStore(new Outer[1], choice == 0 ? values[0] : (Object) (-1000));
            total += choice == 0 ? readAfterNullCast(null, 0) : readAfterNullCast(values[1], 8);
        }
        System.out.println(total);
    }
}
