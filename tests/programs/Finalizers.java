import static support.Show.HOT;
import static support.Show.collectUntil;
import static support.Show.list;
import static support.Show.show;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;

/** Finalizers run once and may resurrect their object; cleaners run after them. */
public class Finalizers {
    static final AtomicInteger FINALIZED = new AtomicInteger();
    static volatile Phoenix revived;

    static class Counted {
        Counted(boolean fail) { if (fail) throw new IllegalStateException(); }
        @Override protected void finalize() { FINALIZED.incrementAndGet(); throw new IllegalStateException("ignored"); }
    }
    static class Heir extends Counted implements Cloneable {
        Heir() { super(false); }
        void copy() throws CloneNotSupportedException { clone(); }
    }
    static class Phoenix {
        final int[] payload = {1, 2, 3};
        int times;
        @Override protected void finalize() { times++; revived = this; }
    }

    static Reference<?>[] createReferences(Object o) { return new Reference<?>[] {new WeakReference<>(o), new PhantomReference<>(o, null)}; }
    static void allocateFinalizable() { new Counted(false); }

    public static void main(String[] args) throws Exception {
        new Heir().copy();
        show("failed constructor", () -> new Counted(true));
        show("inherited, cloned and half-built", () -> collectUntil(() -> FINALIZED.get() == 3));
        for (int i = 0; i < HOT / 4; i++) allocateFinalizable();
        show("from hot code", () -> collectUntil(() -> FINALIZED.get() == 3 + HOT / 4));
        Reference<?>[] references = createReferences(new Phoenix());
        show("revived", () -> collectUntil(() -> revived != null));
        System.gc();
        show("intact", () -> list(revived.payload, revived.times, references[0].refersTo(null), references[1].refersTo(null)));
        revived = null;
        show("finalized only once", () -> collectUntil(() -> references[1].refersTo(null)) + " " + revived);
        Cleaner cleaner = Cleaner.create();
        AtomicInteger cleaned = new AtomicInteger();
        Cleaner.Cleanable early = cleaner.register(args, () -> cleaned.addAndGet(100));
        early.clean();
        early.clean();
        for (int i = 0; i < 10; i++) cleaner.register(new Object(), cleaned::incrementAndGet);
        show("cleaners", () -> collectUntil(() -> cleaned.get() == 110));
    }
}
