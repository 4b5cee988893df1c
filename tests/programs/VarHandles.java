import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Access modes on fields of every type, on array elements and on views of bytes. */
public class VarHandles {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; String text;
    final int fixed = Integer.parseInt("1");
    static long total;
    static final VarHandle I;
    static {
        try {
            I = MethodHandles.lookup().findVarHandle(VarHandles.class, "i", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    void exercise(String name, Object one, Object two) throws Exception {
        VarHandle h = MethodHandles.lookup().unreflectVarHandle(VarHandles.class.getDeclaredField(name));
        h.setRelease(this, one);
        show(name, () -> list(h.getAcquire(this), h.compareAndSet(this, two, two), h.compareAndSet(this, one, two), h.compareAndExchange(this, one, one), h.getAndSet(this, one)));
        show("  add", () -> list(h.getAndAdd(this, two), h.getVolatile(this)));
        show("  xor", () -> list(h.getAndBitwiseXor(this, two), h.getOpaque(this)));
    }

    public static void main(String[] args) throws Throwable {
        VarHandles o = new VarHandles();
        o.exercise("z", true, false);
        o.exercise("b", (byte) -128, (byte) -1);
        o.exercise("c", '\uffff', 'b');
        o.exercise("s", (short) -2, (short) 300);
        o.exercise("i", Integer.MAX_VALUE, 1);
        o.exercise("j", 1L << 40, -1L);
        o.exercise("f", -0.0f, 0.0f);
        o.exercise("d", Double.NaN, 1.5);
        o.exercise("text", "one", "two");
        show("neighbours", () -> list(o.z, o.b, o.c, o.s, o.i, o.j, o.f, o.d, o.text));
        show("static", () -> (long) MethodHandles.lookup().findStaticVarHandle(VarHandles.class, "total", long.class).getAndAdd(5) + total);
        show("final", () -> MethodHandles.lookup().findVarHandle(VarHandles.class, "fixed", int.class).getAndSet(o, 2));
        for (int n = 0; n < HOT; n++) while (!I.weakCompareAndSet(o, o.i, o.i + 1)) Thread.onSpinWait();
        show("hot", () -> (int) I.get(o));
        show("null", () -> (int) I.get((VarHandles) null));
        show("wrong holder", () -> (int) I.get((Object) "text"));
        show("wrong type", () -> (String) I.get(o));
        show("exact", () -> (long) I.withInvokeExactBehavior().get(o));
        show("as a method handle", () -> I.toMethodHandle(VarHandle.AccessMode.GET_AND_ADD).invoke(o, 1));
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        Object[] strings = new String[2];
        show("element", () -> list(element.compareAndSet(strings, 1, null, "x"), strings));
        show("element bounds", () -> element.getVolatile(strings, 2));
        show("element type", () -> element.getAndSet(strings, 0, 1));
        byte[] bytes = new byte[12];
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).set(bytes, 1, 0x0102030405060708L);
        VarHandle view = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
        show("views", () -> list(bytes, Integer.toHexString((int) view.get(bytes, 3))));
        show("view bounds", () -> view.get(bytes, 9));
        VarHandle.fullFence();
    }
}
