import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Members, conversions, access checks and the structure of classes, by core reflection. */
public class Reflection {
    public static class Sample<T extends Comparable<T>> {
        public static final long CONSTANT = 1L << 40;
        public boolean z = true; public byte b = -1; public char c = 'c'; public short s = -2; public int i = 3;
        public volatile long j = 4; public float f = 5.5f; public transient double d = 6.5;
        private final List<? super T> list = null;
        public Sample() {}
        Sample(int i, String... rest) throws IOException { if (i < 0) throw new IOException("negative"); this.i = i + rest.length; }
        public static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) { return list(z, b, c, s, i, j, f, d, o).toString(); }
        public String who() { return "sample"; }
        protected synchronized <E extends Exception> T[] generic(Map<String, T> map) throws E { return null; }
        public static byte narrow(long value) { return (byte) value; }
        class Inner {}
    }
    public static class Sub extends Sample<String> { @Override public String who() { return "sub"; } }
    enum Color { RED, GREEN { @Override public String toString() { return "green"; } } }
    abstract static class Abstract {}

    static <T> List<String> sorted(T[] members, Function<T, String> text) { return Stream.of(members).map(text).sorted().toList(); }

    public static void main(String[] args) throws Throwable {
        Class<?> type = Sample.class;
        Sample<?> sample = new Sub();
        show("fields", () -> Stream.of(type.getDeclaredFields()).map(Field::toGenericString).toList());
        show("methods", () -> sorted(type.getDeclaredMethods(), Method::toGenericString));
        show("public methods", () -> sorted(Sub.class.getMethods(), Method::getName));
        show("constructors", () -> sorted(type.getDeclaredConstructors(), c -> c.toGenericString() + Arrays.toString(c.getParameters())));
        show("member classes", () -> sorted(Reflection.class.getDeclaredClasses(), Class::toGenericString));
        class Local {}
        for (Class<?> c : List.of(Sub.class, Sample.Inner.class, Local.class, new Object() {}.getClass(), Color.GREEN.getClass(), Color[].class, void.class)) {
            show(c.getName(), () -> list(c.getSimpleName(), c.getCanonicalName(), c.getModifiers(), c.getDeclaringClass(), c.getEnclosingClass(),
                c.getEnclosingMethod(), c.getNestHost(), c.getGenericSuperclass(), c.isEnum(), c.desiredAssertionStatus()));
        }
        for (Field field : type.getFields()) {
            show("get " + field.getName(), () -> field.get(sample) + " " + field.getDouble(sample));
            show("set " + field.getName(), () -> { field.set(sample, (short) -300); return field.get(sample); });
        }
        Method all = type.getMethod("all", boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, Object.class);
        Method who = type.getMethod("who"), narrow = type.getMethod("narrow", long.class);
        Constructor<?> constructor = type.getDeclaredConstructor(int.class, String[].class);
        // The JDK replaces the method accessor after a threshold number of calls.
        for (int round = 0; round < 2; round++) {
            show("widening", () -> all.invoke(null, true, (byte) 1, 'x', (byte) -2, 'a', -3, 1L << 40, 0.1f, null));
            show("virtual", () -> who.invoke(sample));
            show("boxed result", () -> narrow.invoke("ignored", 511));
            show("no narrowing", () -> narrow.invoke(null, 1.0));
            show("null for a primitive", () -> narrow.invoke(null, (Object) null));
            show("count", () -> narrow.invoke(null));
            show("wrong receiver", () -> who.invoke("text"));
            show("null receiver", () -> who.invoke(null));
            show("construct", () -> ((Sample<?>) constructor.newInstance(1, new String[2])).i);
            showWithMessages("constructor throws", () -> constructor.newInstance(-1, null));
            for (int i = 0; i < 200; i++) { who.invoke(sample); narrow.invoke(null, i); constructor.newInstance(1, args); }
        }
        show("abstract", () -> Abstract.class.getDeclaredConstructor().newInstance());
        showWithMessages("caller is checked", () -> ArrayList.class.getDeclaredField("size").get(new ArrayList<>()));
        show("final instance field", () -> { Field f = type.getDeclaredField("list"); f.setAccessible(true); f.set(sample, List.of(1)); return f.get(sample); });
        show("enum", () -> list(Color.class.getEnumConstants(), Color.valueOf("RED"), EnumSet.allOf(Color.class)));
        Object grid = Array.newInstance(long.class, 2, 3);
        show("arrays", () -> { Array.setChar(Array.get(grid, 1), 2, 'a'); Array.set(Array.get(grid, 0), 0, 7); return list(grid, Array.getFloat(Array.get(grid, 1), 2)); });
        show("array narrowing", () -> Array.getInt(new long[1], 0));
        show("array bounds", () -> Array.get(grid, 2));
        show("not an array", () -> Array.getLength("text"));
        showCompletion("array element type", () -> Array.set(grid, 0, "text"));
        show("void array", () -> Array.newInstance(void.class, 1));
        show("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
    }
}
