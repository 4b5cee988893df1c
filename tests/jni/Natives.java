import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Calls every group of JNI functions through natives.c. */
public class Natives {
    static class Child extends Natives {
        @Override String who() { return "child"; }
    }

    static class Defined {}

    boolean z = true; byte b = -2; char c = 'é'; short s = -4; int i = 5; long j = 1L << 40; float f = 1.5f; double d = 2.25;
    Object l = "text";
    static double shared = 0.5;

    Natives() {}
    Natives(int i, float f) { this.i = i; this.f = f; }

    String who() { return "parent"; }
    static float half(float x) { return x / 2; }
    static byte narrow(int x) { return (byte) x; }
    static void collect() { System.gc(); }
    static String describeThread() { return Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon(); }
    static void fail() { throw new IllegalStateException("from Java"); }
    static int down(int depth) { return recurse(depth + 1); }

    static String many(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l, double d1, double d2,
            double d3, double d4, double d5, double d6, float f7, double d8, int last) {
        return Arrays.asList(z, b, c, s, i, j, f, d, l, d1, d2, d3, d4, d5, d6, f7, d8, last).toString();
    }

    static native String[] relay(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l, double d1,
            double d2, double d3, double d4, double d5, double d6, float f7, double d8, int last);
    static native int overloaded(int x);
    static native int overloaded(String[] x);
    static native int odd_name$é();
    static native int registered();
    static native void unregister();
    static native void missing();
    static native float results();
    native void doubleFields();
    native String[] dispatch();
    synchronized native boolean holdsLock(Object other);
    static native Object construct(Class<?> type);
    static native String strings(String text);
    static native void arrays(int[] ints, double[] doubles, byte[] bytes);
    static native Object[] fill(int length, Object value);
    static native Throwable[] exceptions();
    static native void rethrow();
    static native String references(Object kept);
    static native ByteBuffer buffer(ByteBuffer direct);
    static native String fromThread(boolean daemon);
    static native Object[] reflect(Method method, Field field);
    static native Class<?> define(ClassLoader loader, byte[] bytes);
    static native int recurse(int depth);

    static void show(String title, Callable<Object> body) {
        try {
            Object result = body.call();
            System.out.println(title + ": " + (result instanceof Object[] array ? Arrays.deepToString(array) : result));
        } catch (Throwable e) {
            System.out.println(title + " threw " + e);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        show("arguments", () -> relay(true, (byte) -1, '\uffff', (short) -3, 4, -5L << 33, 6.5f, 7.5, "eight", 1, 2, 3, 4, 5, 6, 7.25f, 8, 9));
        show("names", () -> overloaded(1) + " " + overloaded(new String[3]) + " " + odd_name$é());
        show("registered", Natives::registered);
        show("missing", () -> { missing(); return null; });
        show("results", Natives::results);
        Natives o = new Child();
        o.doubleFields();
        show("fields", () -> Arrays.asList(o.z, o.b, (int) o.c, o.s, o.i, o.j, o.f, o.d, o.l, shared));
        show("dispatch", o::dispatch);
        show("monitors", () -> o.holdsLock("other") + " " + Thread.holdsLock("other"));
        show("construct", () -> ((Natives) construct(Natives.class)).f);
        show("construct abstract", () -> construct(Reference.class));
        show("strings", () -> strings("a\0é€😀z"));
        int[] ints = {1, 2, 3};
        double[] doubles = {1, 2, 3};
        byte[] bytes = {1, 2, 3};
        arrays(ints, doubles, bytes);
        show("arrays", () -> new Object[] {ints, doubles, bytes, fill(3, "x")});
        show("exceptions", () -> Arrays.stream(exceptions()).map(e -> e.getClass().getName()).toList());
        show("rethrow", () -> { rethrow(); return null; });
        show("references", () -> references(new Object()));
        show("buffers", () -> buffer(ByteBuffer.allocateDirect(5).put(2, (byte) 42)).get(2));
        show("threads", () -> fromThread(false) + ", " + fromThread(true));
        show("reflection", () -> reflect(Natives.class.getDeclaredMethod("who"), Natives.class.getDeclaredField("shared")));
        byte[] file = Natives.class.getResourceAsStream("Natives$Defined.class").readAllBytes();
        show("define", () -> define(new ClassLoader("own", null) {}, file).getClassLoader().getName());
        show("recursion", () -> recurse(0));
        unregister();
        show("unregistered", Natives::registered);
        show("no library", () -> { System.load("/absent/libabsent.so"); return null; });
    }
}
