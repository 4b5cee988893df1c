import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;

import java.io.Serializable;
import java.lang.reflect.Array;

/** instanceof, casts, array stores and Class queries agree on every pair of types. */
public class TypeChecks {
    interface I {}
    interface J extends I {}
    static class A {}
    static class B extends A implements J, Cloneable {
        long wide = 1L << 50;
        String text = "b";
        B copy() throws CloneNotSupportedException { return (B) clone(); }
    }
    static class C extends B {}

    static String runTypeTests(Object o) {
        boolean[] results = {o instanceof A, o instanceof B, o instanceof C, o instanceof I, o instanceof J, o instanceof Cloneable,
            o instanceof Serializable, o instanceof Object[], o instanceof A[], o instanceof I[], o instanceof Cloneable[], o instanceof Object[][],
            o instanceof I[][], o instanceof int[], o instanceof int[][], o instanceof byte[], o instanceof Comparable};
        StringBuilder row = new StringBuilder();
        for (boolean result : results) row.append(result ? 'x' : '.');
        return row.toString();
    }

    static char checkArrayStore(Object value, Class<?> element) {
        try {
            ((Object[]) Array.newInstance(element, 1))[0] = value;
            return 'x';
        } catch (ArrayStoreException e) {
            return '.';
        }
    }

    public static void main(String[] args) throws Exception {
        Object[] values = {new Object(), new A(), new B(), new C(), "text", new Object[0], new A[0], new C[0], new I[0], new J[0], new C[0][],
            new Object[0][], new Serializable[0], new int[0], new int[0][], new int[0][][], new boolean[0], new byte[0]};
        for (int i = 0; i < HOT / 4; i++) runTypeTests(values[i % values.length]);
        System.out.println(runTypeTests(null));
        for (Object value : values) {
            Class<?> type = value.getClass();
            StringBuilder row = new StringBuilder(runTypeTests(value));
            for (Object other : values) {
                row.append(' ').append(checkArrayStore(value, other.getClass())).append(other.getClass().isInstance(value) ? 'x' : '.');
                row.append(other.getClass().isAssignableFrom(type) ? 'x' : '.');
            }
            System.out.println(row + " " + list(type.getName(), type.getSuperclass(), type.getInterfaces(), type.getModifiers(), type.getComponentType()));
        }
        show("primitives", () -> list(int.class.isAssignableFrom(int.class), long.class.isAssignableFrom(int.class), Object.class.isAssignableFrom(int.class),
            int.class.isInstance(1), void.class.getModifiers(), I.class.getSuperclass(), Object.class.isAssignableFrom(I.class)));
        show("dimensions", () -> list(new int[2][1][], new long[2][0][3], new boolean[1][2], new String[1][1][1]));
        show("clones", () -> {
            B copy = new C().copy();
            int[][] grid = {{1}};
            return list(copy.getClass(), copy.wide, copy.text, grid.clone() != grid, grid.clone()[0] == grid[0], new char[] {'a', 'b', 'c'}.clone());
        });
    }
}
