import static support.Show.show;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import support.Threads;

/** Litmus tests. Each prints how often it saw an outcome that the memory model forbids. */
public class MemoryModel {
    static final int TRIALS = 20_000;

    static class Trial {
        volatile int x, y;
        int data, first, second;
        volatile boolean ready;
        Frozen published;
    }
    static class Frozen {
        final int[] values;
        Frozen(int n) { values = new int[] {n}; }
    }

    static volatile long wide;
    static volatile boolean stop;

    /** Two threads run the same trials, and synchronize every 1,000 trials so that they overlap. */
    static void runLitmusTest(String label, Consumer<Trial> a, Consumer<Trial> b, Predicate<Trial> forbidden) throws Exception {
        Trial[] trials = new Trial[TRIALS];
        for (int i = 0; i < TRIALS; i++) trials[i] = new Trial();
        AtomicInteger arrivals = new AtomicInteger();
        Threads.race(2, t -> {
            for (int i = 0; i < TRIALS; i++) {
                if (i % 1000 == 0) {
                    arrivals.incrementAndGet();
                    while (arrivals.get() < 2 * (i / 1000 + 1)) Thread.yield();
                }
                (t == 0 ? a : b).accept(trials[i]);
            }
        });
        System.out.println(label + ": " + Stream.of(trials).filter(forbidden).count());
    }

    static Object garbage;

    /** Every reference that a copy between old-generation arrays stores must survive the next collection. */
    static boolean checkConcurrentCopies() throws InterruptedException {
        Object[] from = new Object[1 << 15], to = new Object[from.length];
        AtomicInteger rounds = new AtomicInteger(20);
        System.gc();
        Thread writer = Threads.start(() -> {
            while (rounds.get() > 0) {
                for (int i = 0; i < from.length; i++) from[i] = new int[] {42};
                Arrays.fill(from, null);
            }
        });
        boolean intact = true;
        do {
            Arrays.fill(to, null);
            System.arraycopy(from, 0, to, 0, from.length);
            for (int i = 0; i < 300; i++) garbage = new byte[60_000];
            for (Object each : to) intact &= each == null || each instanceof int[] array && array[0] == 42;
        } while (rounds.decrementAndGet() > 0);
        writer.join();
        return intact;
    }

    public static void main(String[] args) throws Exception {
        runLitmusTest("store buffering", t -> { t.x = 1; t.first = t.y; }, t -> { t.y = 1; t.second = t.x; }, t -> t.first == 0 && t.second == 0);
        runLitmusTest("message passing", t -> { t.data = 1; t.ready = true; }, t -> { t.first = t.data; t.second = t.ready ? t.data : 1; }, t -> t.second == 0);
        runLitmusTest("coherence", t -> t.x = 1, t -> { t.first = t.x; t.second = t.x; }, t -> t.first > t.second);
        runLitmusTest("final fields", t -> t.published = new Frozen(1), t -> { Frozen f = t.published; t.first = f == null ? 1 : f.values[0]; }, t -> t.first != 1);
        runLitmusTest("whole longs", t -> wide = ~wide, t -> { long seen = wide; t.first = seen == 0 || seen == -1 ? 0 : 1; }, t -> t.first != 0);
        byte[] neighbours = new byte[4];
        Threads.race(4, t -> { for (int i = 0; i < TRIALS; i++) neighbours[t]++; });
        show("no word tearing", () -> neighbours);
        show("a copy races with stores to its source", () -> checkConcurrentCopies());
        Thread spinner = Threads.start(() -> { while (!stop) { } });
        Thread.sleep(20);
        stop = true;
        spinner.join();
        System.out.println("a volatile read stays in its loop");
    }
}
