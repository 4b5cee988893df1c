package support;

import java.util.concurrent.CountDownLatch;

/** Starts threads together and waits for them. */
public final class Threads {
    public interface Work { void run(int index) throws Throwable; }

    /** A failure in the thread is printed and ends the program. */
    public static Thread start(Show.Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Throwable t) {
                t.printStackTrace(System.out);
                System.exit(70);
            }
        });
        thread.start();
        return thread;
    }

    /** Runs `work` in `count` threads that start simultaneously, and joins them. */
    public static void race(int count, Work work) throws InterruptedException {
        CountDownLatch ready = new CountDownLatch(count);
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = start(() -> {
                ready.countDown();
                ready.await();
                work.run(index);
            });
        }
        for (Thread thread : threads) thread.join();
    }

    public static Thread.State awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        return state;
    }

    private Threads() {}
}
