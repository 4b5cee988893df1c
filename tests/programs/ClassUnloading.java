import static support.Show.HOT;
import static support.Show.collectUntil;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.function.Function;
import java.util.function.IntSupplier;
import support.IsolatingLoader;

/** Unreachable loaders and hidden classes are unloaded, even if a hot call site has cached their classes. */
public class ClassUnloading {
    static final String PLUGIN = "ClassUnloading$Plugin";

    public static class Plugin implements IntSupplier {
        static final int[] STATE = {0};
        public int getAsInt() { return ++STATE[0]; }
    }

    static Object kept;

    static int callSupplier(IntSupplier supplier) { return supplier.getAsInt(); }

    static Reference<Object> loadAndCall(Function<Object, Object> keep) throws Exception {
        IsolatingLoader loader = new IsolatingLoader("plugin", PLUGIN);
        IntSupplier plugin = (IntSupplier) loader.make(PLUGIN);
        for (int i = 0; i < HOT; i++) callSupplier(plugin);
        kept = keep.apply(plugin);
        return new WeakReference<>(loader);
    }

    static void checkRetention(String label, Function<Object, Object> keep) throws Exception {
        Reference<Object> loader = loadAndCall(keep);
        System.gc();
        boolean held = !loader.refersTo(null);
        kept = null;
        System.out.println(label + ": held " + held + ", then unloaded " + collectUntil(() -> loader.refersTo(null)));
    }

    static Reference<Object> defineHiddenClass(MethodHandles.Lookup.ClassOption... options) throws Exception {
        Class<?> type = MethodHandles.lookup().defineHiddenClass(IsolatingLoader.bytesOf(PLUGIN), true, options).lookupClass();
        callSupplier((IntSupplier) type.getConstructor().newInstance());
        return new WeakReference<>(type);
    }

    public static void main(String[] args) throws Exception {
        Reference<Object> unused = loadAndCall(plugin -> null);
        show("kept by nothing", () -> collectUntil(() -> unused.refersTo(null)));
        checkRetention("instance", plugin -> plugin);
        checkRetention("class", Object::getClass);
        checkRetention("empty array", plugin -> Array.newInstance(plugin.getClass(), 0));
        Reference<Object> weak = defineHiddenClass(), strong = defineHiddenClass(MethodHandles.Lookup.ClassOption.STRONG);
        show("hidden", () -> collectUntil(() -> weak.refersTo(null)) + ", strong stays " + !strong.refersTo(null));
        loadAndCall(plugin -> plugin);
        System.gc();
        show("statics stay with their class", () -> callSupplier((IntSupplier) kept));
        int total = 0;
        for (int i = 0; i < 200; i++) {
            total += callSupplier((IntSupplier) new IsolatingLoader("plugin", PLUGIN).make(PLUGIN));
            if (i % 50 == 0) System.gc();
        }
        System.out.println("new classes at a site that saw dead ones: " + total);
    }
}
