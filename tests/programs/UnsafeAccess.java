import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Arrays;
import sun.misc.Unsafe;

/** The access to fields, arrays and native memory that libraries get from sun.misc.Unsafe. */
public class UnsafeAccess {
    static class Target { byte b = 1; long j = 2; Object ref = "ref"; int i = 3; static int shared = 4; }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe u = (Unsafe) field.get(null);
        Target t = (Target) u.allocateInstance(Target.class);
        long j = u.objectFieldOffset(Target.class.getDeclaredField("j")), ref = u.objectFieldOffset(Target.class.getDeclaredField("ref"));
        show("no constructor ran", () -> list(t.b, t.j, t.ref, t.i));
        show("abstract", () -> u.allocateInstance(Number.class));
        show("long field", () -> list(u.compareAndSwapLong(t, j, 0, -1), u.getAndAddLong(t, j, 5), t.j, t.b, t.i));
        System.gc();
        u.putObject(t, ref, new StringBuilder("young"));
        for (int i = 0; i < 2000; i++) Arrays.fill(new byte[1 << 15], 0, 1, (byte) 1);
        show("a stored reference survives", () -> u.getObjectVolatile(t, ref));
        Field shared = Target.class.getDeclaredField("shared");
        show("static", () -> u.getAndSetInt(u.staticFieldBase(shared), u.staticFieldOffset(shared), 9) + " " + Target.shared);
        show("static, based on the class", () -> u.getInt(Target.class, u.staticFieldOffset(shared)));
        Object[] objects = {"a", "b"};
        show("element", () -> u.getObject(objects, (long) Unsafe.ARRAY_OBJECT_BASE_OFFSET + Unsafe.ARRAY_OBJECT_INDEX_SCALE));
        long address = u.reallocateMemory(u.allocateMemory(8), 32);
        u.setMemory(address, 32, (byte) 7);
        u.putDouble(address + 8, -1.5);
        u.putChar(address + 17, '\u0102');
        byte[] copy = new byte[20];
        u.copyMemory(null, address, copy, Unsafe.ARRAY_BYTE_BASE_OFFSET, copy.length);
        show("native memory", () -> list(copy, u.getLong(copy, Unsafe.ARRAY_BYTE_BASE_OFFSET + 3L), u.getByte(address + 15), u.addressSize()));
        u.freeMemory(address);
        showCompletion("throw", () -> u.throwException(new IOException("unchecked")));
    }
}
