import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import support.Threads;

/** States, names, groups, locals, handlers and traces of threads; the VM waits for all but daemons. */
public class ThreadLifecycle {
    static final Object LOCK = new Object();

    static void waitForever() throws InterruptedException { synchronized (LOCK) { while (true) LOCK.wait(); } }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        show("main", () -> list(main.getName(), main.getPriority(), main.isDaemon(), main.getState(), main.getThreadGroup().getName(), main.getThreadGroup().getParent().getName()));
        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("inherited");
        Thread worker = new Thread(() -> {
            showCompletion("waited", () -> waitForever());
            showCompletion("slept", () -> Thread.sleep(1_000_000));
            throw new IllegalStateException(inherited.get());
        }, "w\u00f6rker");
        worker.setUncaughtExceptionHandler((t, e) -> show("uncaught", () -> list(t.getName(), t.isAlive(), e)));
        show("new", () -> list(worker.getState(), worker.isAlive(), worker.getStackTrace()));
        synchronized (LOCK) {
            worker.start();
            System.out.println(Threads.awaitState(worker, Thread.State.BLOCKED));
        }
        System.out.println(Threads.awaitState(worker, Thread.State.WAITING));
        show("its trace", () -> Stream.of(worker.getStackTrace()).filter(frame -> !frame.getClassName().contains("$$Lambda")).toList());
        show("listed", () -> Thread.getAllStackTraces().keySet().containsAll(List.of(main, worker)));
        worker.setName("renamed");
        worker.setPriority(Thread.MIN_PRIORITY);
        worker.interrupt();
        System.out.println(Threads.awaitState(worker, Thread.State.TIMED_WAITING));
        worker.interrupt();
        worker.join();
        show("ended", () -> list(worker.getState(), worker.isAlive(), worker.getThreadGroup(), worker.getStackTrace()));
        show("restart", () -> { worker.start(); return "started"; });

        AtomicInteger ran = new AtomicInteger();
        for (int i = 0; i < 300; i++) Threads.start(ran::incrementAndGet).join();
        Threads.race(200, i -> ran.incrementAndGet());
        show("many threads", ran::get);

        Thread daemon = new Thread(() -> { while (true) LockSupport.park(); });
        daemon.setDaemon(true);
        daemon.start();
        Threads.start(() -> {
            main.join();
            System.out.println("after main: " + main.getState());
        });
    }
}
