// flags: -Xmx32m
import static support.Show.collectUntil;
import static support.Show.list;
import static support.Show.show;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Weak, soft and phantom references are cleared and enqueued at the specified reachability, and not before. */
public class References {
    static Object strong;
    static class Tagged extends WeakReference<Object> {
        final String tag;
        Tagged(Object referent, ReferenceQueue<Object> queue, String tag) { super(referent, queue); this.tag = new String(tag); }
    }

    static Reference<Object> createCycle() {
        Object[] a = new Object[1];
        a[0] = new Object[] {a};
        return new WeakReference<>(a);
    }

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>(), phantoms = new ReferenceQueue<>();
        strong = new StringBuilder("alive");
        Tagged weak = new Tagged(strong, queue, "tag");
        Reference<Object> phantom = new PhantomReference<>(strong, phantoms);
        System.gc();
        show("while held", () -> list(weak.get(), weak.refersTo(strong), phantom.get(), phantom.refersTo(strong), queue.poll(), phantoms.poll()));
        strong = null;
        show("cleared", () -> collectUntil(() -> weak.refersTo(null) && phantom.refersTo(null)));
        show("queued", () -> list(((Tagged) queue.remove()).tag, phantoms.remove() == phantom, queue.poll(), weak.enqueue()));
        Reference<Object> cycle = createCycle();
        show("cycle", () -> collectUntil(() -> cycle.refersTo(null)));
        Reference<Object> manual = new WeakReference<>(args, queue);
        show("queued by hand", () -> list(manual.enqueue(), manual.get(), queue.poll() == manual));
        Reference<String> interned = new WeakReference<>(("interned" + args.length).intern());
        show("interned string", () -> collectUntil(() -> interned.refersTo(null)));

        Map<Object, Integer> map = new WeakHashMap<>();
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            map.put(new int[1], i);
            kept.add(new Object());
            map.put(kept.get(i), i);
        }
        show("weak map", () -> collectUntil(() -> map.size() == kept.size()) && kept.stream().allMatch(map::containsKey));

        Reference<Object> soft = new SoftReference<>(new StringBuilder("soft")), throughSoft = new WeakReference<>(soft.get());
        System.gc();
        show("soft outlives a collection", () -> list(soft.get(), throughSoft.get()));
        List<Reference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 100; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        show("soft gives way", () -> cache.stream().filter(r -> r.refersTo(null)).count() > 60);
    }
}
