import static support.Show.call;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import support.ClassBuilder;

/** The messages of NullPointerException name the action and the expression that was null. */
public class NullMessages {
    static class Item {
        Item next;
        long wide;
        int[] ints;
        Item[][] grid = new Item[2][2];
        Item none() { return null; }
        void take(int a, long[] b, String c, Object d, List<String> e) {}
        long viaThis() { return next.wide; }
    }
    static Item shared;
    static Item nothing(double d, Item[] items) { return null; }
    static int one = 1;

    static long parameter(long first, Item item) { return item.wide; }
    static long reassigned(Item item) { item = item.next; return item.wide; }

    public static void main(String[] args) throws Exception {
        Item item = new Item(), loop = new Item();
        loop.next = loop;
        showWithMessages("static", () -> shared.wide);
        showWithMessages("field", () -> item.next.next);
        showWithMessages("assign", () -> item.next.wide = 1);
        showWithMessages("this", () -> item.viaThis());
        showWithMessages("parameter", () -> parameter(0, null));
        showWithMessages("reassigned", () -> reassigned(item));
        showWithMessages("result", () -> item.none().none());
        showWithMessages("static result", () -> nothing(0, null).wide);
        showCompletion("signature", () -> shared.take(0, null, "", null, null));
        showWithMessages("interface", () -> { List<String> list = null; return list.size(); });
        showWithMessages("constant index", () -> item.grid[1][0].wide);
        showWithMessages("variable index", () -> { int i = 0; return item.grid[i][one].wide; });
        showWithMessages("computed index", () -> item.grid[one - 1][item.grid.length - 1].wide);
        showWithMessages("long chain", () -> loop.next.next.next.next.next.next.ints[0]);
        showWithMessages("length", () -> item.ints.length);
        showWithMessages("int store", () -> item.ints[0] = 1);
        showWithMessages("byte load", () -> ((byte[]) null)[0]);
        showWithMessages("boolean store", () -> ((boolean[]) null)[0] = true);
        showWithMessages("char load", () -> ((char[]) null)[0]);
        showWithMessages("short load", () -> ((short[]) null)[0]);
        showWithMessages("long store", () -> ((long[]) null)[0] = 1);
        showWithMessages("float load", () -> ((float[]) null)[0]);
        showWithMessages("double store", () -> ((double[]) null)[0] = 1);
        showWithMessages("object load", () -> ((Object[]) null)[0]);
        showWithMessages("two sources", () -> (one > 0 ? shared : item).wide);
        showWithMessages("cast", () -> ((Item) (Object) shared).wide);
        showWithMessages("unboxing", () -> new HashMap<String, Integer>().get("") + 1);
        showWithMessages("throw", () -> { RuntimeException e = null; throw e; });
        showWithMessages("monitor", () -> { synchronized (shared) { return 0; } });
        showWithMessages("switch", () -> { String s = null; switch (s) { case "": return 1; default: return 0; } });
        showWithMessages("explicit", () -> { throw new NullPointerException(); });
        showWithMessages("required", () -> Objects.requireNonNull(null));
        showWithMessages("in the library", () -> new String((char[]) null));
        showWithMessages("in a native", () -> Array.getLength(null));
        showWithMessages("in a hidden frame", () -> ((Function<Item, Item>) Item::none).apply(null));
        Class<?> bare = new ClassBuilder("Bare")
            .addStaticMethod("parameter(J[I)I", "aload 2 arraylength ireturn")
            .addStaticMethod("stored([I)I", "aconst_null astore 0 aload 0 arraylength ireturn")
            .addStaticMethod("local([I)I", "aload 0 astore 3 aload 3 iconst_0 swap dup_x1 pop iaload ireturn")
            .load();
        showWithMessages("unnamed parameter", () -> call(bare, "parameter", 0L, null));
        showWithMessages("overwritten parameter", () -> call(bare, "stored", (Object) null));
        showWithMessages("unnamed local", () -> call(bare, "local", (Object) null));
    }
}
