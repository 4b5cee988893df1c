// Writing a static final field with Unsafe, as test libraries do, may go unnoticed in hot code but keeps it type-safe.
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class StaticFinalReplaced {
    interface Source { int read(); }
    static class Indirect implements Source {
        int[] values = {1};
        public int read() { return values[0]; }
    }
    static class Direct implements Source {
        int value = -1000;
        public int read() { return 1; }
    }

    static final Source SOURCE = new Indirect();

    static int read() { return SOURCE.read(); }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Field unsafeField = Unsafe.class.getDeclaredField("theUnsafe"), field = StaticFinalReplaced.class.getDeclaredField("SOURCE");
        unsafeField.setAccessible(true);
        Unsafe unsafe = (Unsafe) unsafeField.get(null);
        int total = 0;
        for (int i = 0; i < 20_000; i++) {
            if (i == 10_000) unsafe.putObject(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new Direct());
            total += read();
        }
        System.out.println(total);
    }
}
