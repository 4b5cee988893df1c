import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.util.Map;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import support.Threads;

/** java.util.concurrent under contention. */
public class ConcurrentLibrary {
    static class Sum extends RecursiveTask<Long> {
        final int from, to;
        Sum(int from, int to) { this.from = from; this.to = to; }
        @Override protected Long compute() {
            if (to - from < 100) return LongStream.range(from, to).sum();
            ForkJoinTask<Long> left = new Sum(from, (from + to) / 2).fork();
            return new Sum((from + to) / 2, to).compute() + left.join();
        }
    }

    public static void main(String[] args) throws Exception {
        Map<Integer, Integer> map = new ConcurrentHashMap<>();
        NavigableSet<Integer> sorted = new ConcurrentSkipListSet<>();
        Queue<Integer> queue = new ConcurrentLinkedQueue<>();
        LongAdder adder = new LongAdder();
        ReadWriteLock lock = new ReentrantReadWriteLock();
        int[] guarded = new int[2];
        CyclicBarrier barrier = new CyclicBarrier(4, () -> guarded[1]++);
        Threads.race(4, t -> {
            for (int i = 0; i < 1500; i++) {
                map.merge(i % 300, i, Integer::sum);
                sorted.add(i * 4 + t);
                queue.add(i);
                adder.add(queue.poll());
                lock.writeLock().lock();
                try { guarded[0]++; } finally { lock.writeLock().unlock(); }
                if (i % 300 == 0) barrier.await();
            }
        });
        show("shared", () -> list(map.hashCode(), sorted.size(), sorted.last(), adder, guarded));
        SynchronousQueue<Integer> channel = new SynchronousQueue<>();
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(3);
        pool.submit(() -> { for (int i = 0; i < 100; i++) channel.put(i); return null; });
        show("rendezvous", () -> pool.submit(() -> { int sum = 0; for (int i = 0; i < 100; i++) sum += channel.take(); return sum; }).get());
        show("scheduled", () -> pool.schedule(() -> "later", 5, TimeUnit.MILLISECONDS).get());
        showWithMessages("failed task", () -> pool.submit(() -> 1 / args.length).get());
        show("timeout", () -> new CompletableFuture<>().get(5, TimeUnit.MILLISECONDS));
        show("futures", () -> CompletableFuture.supplyAsync(() -> 6, pool).thenCombine(CompletableFuture.supplyAsync(() -> 7), (a, b) -> a * b).join());
        show("fork and join", () -> ForkJoinPool.commonPool().invoke(new Sum(0, 20_000)));
        show("parallel stream", () -> IntStream.range(0, 5000).parallel().boxed().collect(Collectors.groupingBy(i -> i % 3, Collectors.counting())));
        pool.shutdown();
        show("terminated", () -> pool.awaitTermination(1, TimeUnit.MINUTES));
    }
}
