// A hot constructor registers its object for finalization once a subclass with a finalizer has been loaded.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

public class FinalizableSubclassLoadedLate {
    static final CountDownLatch FINALIZED = new CountDownLatch(100);
    static Object sink;

    static class Base {
        int value;
        Base(int value) { this.value = value; }
        // Too deep to inline, so that this constructor is optimized by itself.
        Base(int value, int depth) {
            this(value);
            if (depth > 0) sink = new Base(value, depth - 1);
        }
    }

    static class Finalizable extends Base {
        Finalizable() { super(1, 0); }
        @Override protected void finalize() { FINALIZED.countDown(); }
    }

    static void allocateFinalizable() {
        for (int i = 0; i < 100; i++) new Finalizable();
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20_000; i++) sink = new Base(i, 8);
        allocateFinalizable();
        for (int i = 0; i < 100 && !FINALIZED.await(50, TimeUnit.MILLISECONDS); i++) System.gc();
        System.out.println("not finalized: " + FINALIZED.getCount());
    }
}
