import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.lang.reflect.Array;
import support.IsolatingLoader;

/** The messages of the other exceptions that the VM throws. */
public class RuntimeMessages {
    static class Plain { Object copy() throws CloneNotSupportedException { return clone(); } }

    static void copy(Object from, int start, Object to, int at, int count) {
        showCompletion("arraycopy", () -> System.arraycopy(from, start, to, at, count));
    }

    public static void main(String[] args) throws Exception {
        int[] ints = new int[3];
        Object[] strings = new String[3];
        Object text = "text", plain = new Plain(), foreign = new IsolatingLoader("other", "RuntimeMessages").make("RuntimeMessages");
        showWithMessages("index", () -> ints[3]);
        showWithMessages("negative index", () -> strings[Integer.MIN_VALUE] = null);
        showWithMessages("store", () -> strings[0] = 1);
        showWithMessages("store an array", () -> strings[0] = new int[0][]);
        showWithMessages("size", () -> new long[-5]);
        showWithMessages("inner size", () -> new String[0][-2]);
        showWithMessages("reflective size", () -> Array.newInstance(int.class, -1));
        showWithMessages("cast within a module", () -> (Integer) text);
        showWithMessages("cast across modules", () -> (Runnable) plain);
        showWithMessages("cast on the class path", () -> (RuntimeMessages) plain);
        showWithMessages("cast across loaders", () -> (RuntimeMessages) foreign);
        showWithMessages("cast of arrays", () -> (Plain[][]) (Object) ints);
        showWithMessages("cast to the platform", () -> (java.sql.Date) text);
        showWithMessages("clone", () -> new Plain().copy());
        showCompletion("wait", () -> text.wait());
        showCompletion("notify", () -> text.notifyAll());
        showCompletion("negative wait", () -> { synchronized (plain) { plain.wait(-1); } });
        showCompletion("negative sleep", () -> Thread.sleep(-1));
        showWithMessages("forName", () -> Class.forName("no.such.Class"));
        showWithMessages("forName with slashes", () -> Class.forName("java/lang/String"));
        showWithMessages("forName of an array", () -> Class.forName("[Lno.Such;"));
        copy(null, 0, ints, 0, 0);
        copy(text, 0, ints, 0, 0);
        copy(ints, 0, text, 0, 0);
        copy(ints, 0, new long[3], 0, 0);
        copy(ints, 0, strings, 0, 0);
        copy(strings, 0, ints, 0, 0);
        copy(new Object[] {1}, 0, strings, 0, 1);
        copy(new Integer[] {1}, 0, strings, 0, 1);
        for (Object array : new Object[] {ints, strings}) {
            copy(array, -1, array, 0, 1);
            copy(array, 0, array, -1, 1);
            copy(array, 0, array, 0, -1);
            copy(array, 2, array, 0, 2);
            copy(array, 0, array, 2, 2);
            copy(array, 1, array, 1, Integer.MAX_VALUE);
            copy(array, 3, array, 3, 0);
            copy(array, 4, array, 0, 0);
        }
    }
}
