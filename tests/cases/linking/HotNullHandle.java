// flags: -Xint
// A call on a null MethodHandle or VarHandle throws at the call site in optimized code too. HotSpot's compilers differ from its interpreter here.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

public class HotNullHandle {
    static long invoke(MethodHandle handle, long value) throws Throwable { return (long) handle.invokeExact(value); }
    static int read(VarHandle[] handles, int[] array) { return (int) handles[0].get(array, 0); }

    public static void main(String[] args) throws Throwable {
        MethodHandle identity = MethodHandles.identity(long.class);
        VarHandle[] handles = {MethodHandles.arrayElementVarHandle(int[].class)};
        int[] array = {1};
        long sum = 0;
        while (sum < 20_000) sum = invoke(identity, sum) + read(handles, array);
        handles[0] = null;
        for (boolean usesVarHandle : new boolean[] {false, true}) {
            try {
                System.out.println(usesVarHandle ? read(handles, array) : invoke(null, sum));
            } catch (NullPointerException e) {
                System.out.println(e.getMessage() + " in " + e.getStackTrace()[0].getMethodName());
            }
        }
    }
}
