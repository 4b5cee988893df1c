import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Objects;
import java.util.Random;
import support.Digest;

/** Copying, filling, comparing and hashing arrays of every type, at every small offset and length. */
public class ArrayOperations {
    static final Class<?>[] TYPES = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, Object.class};

    static Object createFilledArray(Class<?> type, int length) {
        Object array = Array.newInstance(type, length);
        for (int i = 0; i < length; i++) {
            if (type == boolean.class) Array.setBoolean(array, i, i % 3 == 0);
            else if (type == char.class) Array.setChar(array, i, (char) (i * 2999));
            else Array.set(array, i, (byte) (i * 37));
        }
        return array;
    }

    static int hashArray(Object array) { return Arrays.deepHashCode(new Object[] {array}); }

    static Digest digestOperations(Class<?> type) throws Exception {
        Class<?> arrayType = type.arrayType();
        Method mismatch = Arrays.class.getMethod("mismatch", arrayType, int.class, int.class, arrayType, int.class, int.class);
        Method fill = Arrays.class.getMethod("fill", arrayType, int.class, int.class, type);
        Method range = Arrays.class.getMethod("copyOfRange", arrayType, int.class, int.class);
        Object original = createFilledArray(type, 48);
        Digest d = new Digest();
        for (int length : new int[] {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 33}) {
            for (int from = 0; from < 10; from += 3) {
                for (int to : new int[] {0, 1, 4, 11}) {
                    Object array = range.invoke(null, original, 0, 48);
                    System.arraycopy(array, from, array, to, length);
                    d.add(hashArray(array)).add((int) mismatch.invoke(null, array, from, 48, original, from, 47)).add(Objects.deepEquals(array, original));
                    fill.invoke(null, array, to, to + length, Array.get(original, 5));
                    d.add(hashArray(range.invoke(null, array, from, from + length * 2)));
                }
            }
        }
        return d;
    }

    public static void main(String[] args) {
        for (Class<?> type : TYPES) show(type.getName(), () -> digestOperations(type));
        double otherNaN = Double.longBitsToDouble(0x7FF8000000000001L);
        show("floating equality", () -> list(Arrays.equals(new double[] {1, 2, Double.NaN}, new double[] {1, 2, otherNaN}), Arrays.equals(new float[] {0f}, new float[] {-0f})));
        show("sign", () -> list(Arrays.compare(new byte[] {-1}, new byte[] {1}), Arrays.compareUnsigned(new byte[] {-1}, new byte[] {1}), Arrays.compare(new char[] {'\uffff'}, new char[] {1})));
        show("nulls", () -> list(Arrays.equals((byte[]) null, null), Arrays.equals(new char[0], null), Arrays.hashCode((int[]) null)));
        show("sort", () -> { double[] a = {0.0, Double.NaN, -0.0, -1, 1 / 0.0}; Arrays.sort(a); return a; });
        show("large sort", () -> { long[] a = new Random(2).longs(3000).toArray(); Arrays.sort(a); return Arrays.hashCode(a); });
        String[] strings = new String[4];
        show("store check", () -> { System.arraycopy(new Object[] {"a", null, 3, "d"}, 0, strings, 0, 4); return "copied"; });
        show("copied up to the failure", () -> strings);
        show("fill checks", () -> { Arrays.fill(strings, 1); return strings; });
        show("copyOf keeps the type", () -> list(Arrays.copyOf(strings, 5).getClass(), Arrays.copyOf(strings, 1, Object[].class).getClass()));
        show("copyOf checks", () -> Arrays.copyOf(strings, 1, Integer[].class));
        show("negative length", () -> Arrays.copyOf(strings, -1));
        showWithMessages("reversed range", () -> Arrays.copyOfRange(strings, 2, 1));
        show("start beyond the end", () -> Arrays.copyOfRange(new byte[1], 2, 3));
        showWithMessages("fill range", () -> { Arrays.fill(new int[1], 0, 2, 0); return "filled"; });
        showWithMessages("checkIndex", () -> Objects.checkIndex(5, 5));
        showWithMessages("checkIndex of a negative length", () -> Objects.checkIndex(0, -1));
    }
}
