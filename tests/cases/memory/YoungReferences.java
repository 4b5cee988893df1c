// Collections caused by allocation clear weak references, run finalizers and enqueue phantom references, in that order,
// and keep every referent that is still reachable.
// flags: -Xmx64m -XX:+DisableExplicitGC
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

public class YoungReferences {
    static final Semaphore FINALIZED = new Semaphore(0);
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static volatile Object sink, resurrected;
    static WeakReference<Object> weak, weakToLive, weakToSoft;
    static SoftReference<Object> soft;
    static PhantomReference<Object> phantom;
    static Object live;

    static class Finalizable {
        final Object[] children = new Object[20_000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            resurrected = this;
            FINALIZED.release();
        }
    }

    static void createReferences() {
        Finalizable object = new Finalizable();
        for (int i = 0; i < object.children.length; i++) object.children[i] = new int[] {i};
        weak = new WeakReference<>(object);
        phantom = new PhantomReference<>(object, QUEUE);
        weakToLive = new WeakReference<>(live = new Object());
        soft = new SoftReference<>(new Object());
        weakToSoft = new WeakReference<>(soft.get());
    }

    static void allocateGarbage() {
        for (int i = 0; i < 100_000; i++) sink = new byte[1000];
    }

    public static void main(String[] arguments) throws Exception {
        allocateGarbage();
        createReferences();
        allocateGarbage();
        System.out.println("finalized " + FINALIZED.tryAcquire(20, TimeUnit.SECONDS));
        System.out.println("weak cleared " + weak.refersTo(null) + ", phantom enqueued " + (QUEUE.poll() != null));
        System.out.println("live " + weakToLive.refersTo(live) + ", soft " + (weakToSoft.get() == soft.get()));
        long sum = 0;
        for (Object child : ((Finalizable) resurrected).children) sum += ((int[]) child)[0];
        System.out.println("sum " + sum);
    }
}
