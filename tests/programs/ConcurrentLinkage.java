import static support.Show.HOT;

import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import support.IsolatingLoader;
import support.Threads;

/** Threads race through unresolved sites, inline caches, retranslation and class initializers, on fresh classes each round. */
public class ConcurrentLinkage {
    public static class Subject implements LongSupplier {
        static final AtomicInteger RUNS = new AtomicInteger();
        static int plain;

        public long getAsLong() {
            IntUnaryOperator[] operators = {x -> x + 1, x -> x * 3, x -> x ^ 5, Math::abs, new Slow()};
            long sum = Slow.table[9] + ("runs" + RUNS.get()).hashCode();
            for (int i = 0; i < HOT / 4; i++) sum += operators[i % (1 + i / 1000)].applyAsInt(i) + plain;
            return sum;
        }
    }

    public static class Slow implements IntUnaryOperator {
        static int[] table;
        long wide = 1L << 32;
        static {
            Subject.RUNS.incrementAndGet();
            Thread.yield();
            table = IntStream.range(0, 10).toArray();
        }
        public int applyAsInt(int x) { return (int) (wide >> 32) + table[x % 10]; }
    }

    static Thread intruder;

    /** The initializing thread may call its methods, which must not remove the initialization check for other threads. */
    static class Gate {
        static int value;
        static {
            for (int i = 0; i < HOT; i++) through();
            intruder = Threads.start(() -> System.out.println("intruder saw " + through()));
            try { Thread.sleep(50); } catch (InterruptedException e) { throw new AssertionError(e); }
            value = 42;
        }
        static int get() { return value; }
    }
    static int through() { return Gate.get(); }

    static class Failing { static int value = Integer.parseInt("fails"); }

    public static void main(String[] args) throws Exception {
        Set<Long> results = ConcurrentHashMap.newKeySet();
        for (int round = 0; round < 8; round++) {
            IsolatingLoader loader = new IsolatingLoader("round", "ConcurrentLinkage$Subject", "ConcurrentLinkage$Slow");
            Threads.race(4, t -> results.add(((LongSupplier) loader.make("ConcurrentLinkage$Subject")).getAsLong()));
        }
        System.out.println(results);
        through();
        intruder.join();
        Queue<String> errors = new PriorityBlockingQueue<>();
        Threads.race(4, t -> { try { Failing.value++; } catch (LinkageError e) { errors.add(e.getClass().getSimpleName()); } });
        while (!errors.isEmpty()) System.out.println(errors.poll());
        Set<Object> interned = Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
        Object[] fresh = Stream.generate(Object::new).limit(500).toArray();
        Set<Integer> hashes = ConcurrentHashMap.newKeySet();
        Threads.race(4, t -> {
            hashes.add(Arrays.hashCode(fresh));
            for (int i = 0; i < 500; i++) interned.add(Integer.toString(i, 3).intern());
        });
        System.out.println(hashes.size() + " " + interned.size());
    }
}
