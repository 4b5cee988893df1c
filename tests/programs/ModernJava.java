// jdk: 21
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import support.Threads;

/** Pattern switches, record patterns and virtual threads. */
public class ModernJava {
    sealed interface Shape permits Circle, Box, Unit {}
    record Circle(double radius) implements Shape {}
    record Box(Shape content, int count) implements Shape {}
    enum Unit implements Shape { POINT, LINE }
    record Faulty(int value) { @Override public int value() { throw new IllegalStateException("accessor"); } }

    static String describe(Object value) {
        return switch (value) {
            case null -> "null";
            case Integer i when i > 10 -> "large " + i;
            case Integer i -> "small " + i;
            case Box(Circle(double radius), int count) -> count + " circles of " + radius;
            case Box(Shape content, int count) -> "box of " + describe(content);
            case Unit.POINT -> "point";
            case Faulty(int v) -> "faulty " + v;
            case int[] array -> "array of " + array.length;
            default -> "other " + value;
        };
    }

    static int rank(Unit unit) {
        return switch (unit) {
            case POINT -> 0;
            case Unit other -> other.ordinal();
        };
    }

    public static void main(String[] args) throws Exception {
        for (Object value : new Object[] {null, 3, 30, new Box(new Circle(1.5), 2), new Box(Unit.POINT, 1), Unit.LINE, new int[2], new Faulty(1)}) showWithMessages("switch", () -> describe(value));
        show("enum patterns", () -> rank(Unit.POINT) + " " + rank(Unit.LINE));
        Thread virtual = Thread.ofVirtual().name("virtual").start(() -> {
            show("inside", () -> list(Thread.currentThread().isVirtual(), Thread.currentThread().getName(), Thread.currentThread().isDaemon()));
            show("sleep", () -> { Thread.sleep(Duration.ofMinutes(10)); return "woke"; });
        });
        Threads.awaitState(virtual, Thread.State.TIMED_WAITING);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        show("only platform threads count", () -> threads.getThreadCount() == threads.getAllThreadIds().length);
        virtual.interrupt();
        virtual.join();
        ThreadLocal<Integer> local = new ThreadLocal<>();
        int[] total = {0};
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 200; i++) {
                int n = i;
                executor.submit(() -> {
                    local.set(n);
                    Thread.sleep(1);
                    synchronized (total) { return total[0] += local.get(); }
                });
            }
        }
        show("many", () -> total);
    }
}
