import java.util.concurrent.locks.*;

/** Four threads contend for one monitor, then for one lock. */
public class Contention {
    static long count;

    static void together(Runnable work) throws InterruptedException {
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(work)).start();
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        together(() -> {
            for (int i = 0; i < 2_000_000; i++) {
                synchronized (Contention.class) {
                    count++;
                }
            }
        });
        Lock lock = new ReentrantLock();
        together(() -> {
            for (int i = 0; i < 300_000; i++) {
                lock.lock();
                count++;
                lock.unlock();
            }
        });
        System.out.println(count);
    }
}
