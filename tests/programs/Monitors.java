import static support.Show.HOT;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import support.ClassBuilder;
import support.Show;
import support.Threads;

/** Mutual exclusion, re-entry, wait and notify, and locks on objects that have an identity hash. */
public class Monitors {
    static long counter;
    static synchronized void increment() { counter++; }

    static class Mailbox {
        private int value = -1;
        synchronized void put(int v) throws InterruptedException { while (value >= 0) wait(); value = v; notifyAll(); }
        synchronized int take() throws InterruptedException { while (value < 0) wait(); int v = value; value = -1; notifyAll(); return v; }
    }

    static void nested(Object lock, int depth, Show.Step inside) throws Throwable {
        synchronized (lock) {
            if (depth == 0) inside.run();
            else nested(lock, depth - 1, inside);
            if (!Thread.holdsLock(lock)) throw new AssertionError("lost at depth " + depth);
        }
    }

    public static void main(String[] args) throws Throwable {
        Threads.race(4, t -> {
            for (int i = 0; i < HOT; i++) {
                increment();
                synchronized (Monitors.class) { long seen = counter; if (i % 4000 == 0) Thread.yield(); counter = seen + 1; }
            }
        });
        show("contended", () -> counter);
        Mailbox box = new Mailbox();
        AtomicLong received = new AtomicLong();
        Threads.race(4, t -> { for (int i = 0; i < 200; i++) if (t < 2) box.put(i); else received.addAndGet(box.take()); });
        show("handed over", received::get);

        Object lock = new Object();
        int[] hashes = new int[2];
        showCompletion("wait releases every level", () -> nested(lock, 600, () -> {
            hashes[0] = lock.hashCode();
            Threads.start(() -> { synchronized (lock) { System.gc(); hashes[1] = lock.hashCode(); lock.notify(); } });
            while (hashes[1] == 0) lock.wait();
        }));
        show("hash is stable", () -> list(hashes[0] == hashes[1], lock.hashCode() == hashes[0], Thread.holdsLock(lock)));
        showCompletion("timed wait", () -> nested(lock, 1, () -> lock.wait(5)));
        showCompletion("exception unlocks", () -> nested(lock, 3, () -> { throw new IOException("inside"); }));
        synchronized (lock) {
            Threads.start(() -> show("another's lock", () -> { lock.notify(); return "notified"; })).join();
        }
        show("null", () -> Thread.holdsLock(null));

        Class<?> odd = new ClassBuilder("Odd")
            .addStaticMethod("crossed(Ljava/lang/Object;Ljava/lang/Object;)V", "aload 0 monitorenter aload 1 monitorenter aload 0 monitorexit aload 1 monitorexit return")
            .addStaticMethod("exitOnly(Ljava/lang/Object;)V", "aload 0 monitorexit return")
            .load();
        show("crossed", () -> list(call(odd, "crossed", lock, box), Thread.holdsLock(lock), Thread.holdsLock(box)));
        show("exit without enter", () -> call(odd, "exitOnly", lock));
    }
}
