import java.lang.invoke.*;

/** Invokes method handles that are not constants, exactly and with conversions, and a VarHandle. */
public class Handles {
    volatile int state;

    static int mix(int a, int b) {
        return a * 31 + b;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle mix = lookup.findStatic(Handles.class, "mix", MethodType.methodType(int.class, int.class, int.class));
        MethodHandle bound = MethodHandles.insertArguments(mix, 1, 7);
        MethodHandle twice = MethodHandles.filterReturnValue(bound, bound);
        VarHandle state = lookup.findVarHandle(Handles.class, "state", int.class);
        Handles object = new Handles();
        long sum = 0;
        for (int i = 0; i < 700_000; i++) {
            sum += (int) twice.invokeExact(i) + (long) mix.invoke((Integer) i, (short) 2);
            state.compareAndSet(object, i, i + 1);
        }
        System.out.println(sum + object.state);
    }
}
