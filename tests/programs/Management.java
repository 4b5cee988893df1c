// flags: -Xmx64m -Dgiven=value
import static support.Show.list;
import static support.Show.show;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.management.RuntimeMXBean;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.Stream;

/** The values of the basic management beans and system properties that are the same on any VM. */
public class Management {
    static void lockBoth(Object first, Object second, CyclicBarrier barrier) {
        Thread thread = new Thread(() -> {
            synchronized (first) {
                try { barrier.await(); } catch (InterruptedException | BrokenBarrierException e) { throw new AssertionError(e); }
                synchronized (second) { System.out.println("no deadlock"); }
            }
        }, "holder of " + first);
        thread.setDaemon(true);
        thread.start();
    }

    static long getCollectionCount() { return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum(); }

    public static void main(String[] args) throws Exception {
        for (String key : List.of("given", "java.version", "java.class.version", "java.vm.specification.version", "java.vm.specification.name", "os.arch", "file.encoding", "sun.java.command")) {
            show(key, () -> System.getProperty(key));
        }
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("runtime", () -> list(runtime.getUptime() >= 0, runtime.getStartTime() <= System.currentTimeMillis(), runtime.getPid() == ProcessHandle.current().pid(),
            runtime.getInputArguments().contains("-Dgiven=value"), runtime.getVmName().equals(System.getProperty("java.vm.name"))));
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        show("heap", () -> list(heap.getUsed() <= heap.getCommitted(), heap.getMax() > 32 << 20 && heap.getMax() <= 64 << 20, Runtime.getRuntime().freeMemory() <= Runtime.getRuntime().totalMemory()));
        show("pools", () -> ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(p -> p.getType() == MemoryType.HEAP && p.getUsage() != null));
        long before = getCollectionCount();
        System.gc();
        show("collections are counted", () -> getCollectionCount() > before);
        show("classes", () -> ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 100);
        show("logs stay off", () -> {
            ManagementFactory.getClassLoadingMXBean().setVerbose(false);
            ManagementFactory.getMemoryMXBean().setVerbose(false);
            return ManagementFactory.getMemoryMXBean().isVerbose();
        });
        show("processors", () -> ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() == Runtime.getRuntime().availableProcessors());
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        ThreadInfo self = threads.getThreadInfo(Thread.currentThread().getId(), 10);
        show("threads", () -> list(threads.getThreadCount() >= 1, threads.getCurrentThreadCpuTime() > 0, self.getThreadName(), self.getThreadState(), threads.findMonitorDeadlockedThreads()));
        CyclicBarrier barrier = new CyclicBarrier(2);
        lockBoth("a", "b", barrier);
        lockBoth("b", "a", barrier);
        while (threads.findMonitorDeadlockedThreads() == null) Thread.sleep(5);
        show("deadlock", () -> Stream.of(threads.getThreadInfo(threads.findMonitorDeadlockedThreads()))
            .map(t -> t.getThreadName() + " " + t.getThreadState() + " by " + t.getLockOwnerName()).sorted().toList());
    }
}
