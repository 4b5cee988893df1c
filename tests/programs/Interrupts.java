import static support.Show.show;
import static support.Show.showCompletion;

import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import support.Show;
import support.Threads;

/** Interrupts before and during each blocking operation, and the permit of park. */
public class Interrupts {
    static void interrupt(String label, Thread.State blocked, Show.Step step) throws Exception {
        Thread.currentThread().interrupt();
        showCompletion(label + ", before", step);
        System.out.println("  flag " + Thread.interrupted());
        Thread thread = Threads.start(() -> {
            showCompletion(label + ", during", step);
            System.out.println("  flag " + Thread.interrupted());
        });
        Threads.awaitState(thread, blocked);
        thread.interrupt();
        thread.join();
    }

    static volatile boolean released;

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        Thread sleeper = Threads.start(() -> { while (!released) LockSupport.park(lock); });
        interrupt("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupt("wait", Thread.State.WAITING, () -> { synchronized (lock) { lock.wait(); } });
        interrupt("timed wait", Thread.State.TIMED_WAITING, () -> { synchronized (lock) { lock.wait(Long.MAX_VALUE); } });
        interrupt("join", Thread.State.WAITING, sleeper::join);
        interrupt("park", Thread.State.WAITING, () -> { while (!Thread.currentThread().isInterrupted()) LockSupport.park(); });
        interrupt("timed park", Thread.State.TIMED_WAITING, () -> { while (!Thread.currentThread().isInterrupted()) LockSupport.parkNanos(Long.MAX_VALUE); });
        interrupt("queue", Thread.State.WAITING, new LinkedBlockingQueue<>()::take);

        Threads.awaitState(sleeper, Thread.State.WAITING);
        show("blocker", () -> LockSupport.getBlocker(sleeper) == lock);
        released = true;
        LockSupport.unpark(sleeper);
        sleeper.join();
        showCompletion("permit comes first", () -> { LockSupport.unpark(Thread.currentThread()); LockSupport.park(); });
        showCompletion("deadlines", () -> { LockSupport.parkUntil(1); LockSupport.parkUntil(System.currentTimeMillis() + 2); LockSupport.parkNanos(-1); LockSupport.parkNanos(1000); });
        showCompletion("a dead thread", () -> { LockSupport.unpark(sleeper); sleeper.interrupt(); });
        show("sleep lasts", () -> { long start = System.nanoTime(); Thread.sleep(20); return System.nanoTime() - start >= 20_000_000; });

        Thread entering;
        synchronized (lock) {
            entering = Threads.start(() -> { synchronized (lock) { System.out.println("entered, flag " + Thread.interrupted()); } });
            Threads.awaitState(entering, Thread.State.BLOCKED);
            entering.interrupt();
            System.out.println("entry is not interruptible");
        }
        entering.join();
        Pipe pipe = Pipe.open();
        Thread reader = Threads.start(() -> showCompletion("channel", () -> pipe.source().read(ByteBuffer.allocate(1))));
        Thread.sleep(20);
        reader.interrupt();
        reader.join();
    }
}
