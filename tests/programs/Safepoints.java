// flags: -Xmx32m
import static support.ClassBuilder.PS;
import static support.Show.HOT;
import static support.Show.call;
import static support.Show.show;

import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.zip.Deflater;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;
import support.Show;
import support.Threads;

/** Collections complete while other threads spin without calls, recurse without loops, allocate, or block in native code. */
public class Safepoints {
    static volatile boolean stop;

    static int recurseTwice(int depth) { return stop || depth == 0 ? 0 : recurseTwice(depth - 1) + recurseTwice(depth - 1); }

    static void collectDuring(String label, Show.Step step, Show.Step release) throws Throwable {
        stop = false;
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = Threads.start(() -> {
            int[] held = {1, 2, 3};
            started.countDown();
            step.run();
            show(label, () -> held);
        });
        started.await();
        for (int i = 0; i < 2; i++) {
            Thread.sleep(3);
            System.gc();
            thread.getStackTrace();
        }
        stop = true;
        release.run();
        thread.join();
    }

    public static void main(String[] args) throws Throwable {
        Class<?> loops = new ClassBuilder("Loops").addField(PS | Opcodes.ACC_VOLATILE, "stop", "I")
            .addStaticMethod("bySwitch()V", "top: getstatic Loops.stop:I tableswitch out 0=top out: return")
            .addStaticMethod("byHandler()V", "try from to top any new java/lang/Error dup invokespecial java/lang/Error.<init>()V checkcast java/lang/Throwable top: getstatic Loops.stop:I ifne to from: athrow to: return")
            .load();
        Field flag = loops.getField("stop");
        collectDuring("empty loop", () -> { while (!stop) { } }, () -> {});
        collectDuring("counted loop", () -> { for (long i = 0; i < Long.MAX_VALUE && !stop; i++) { } }, () -> {});
        collectDuring("recursion", () -> recurseTwice(100), () -> {});
        for (String name : List.of("bySwitch", "byHandler")) {
            flag.set(null, 0);
            collectDuring(name, () -> call(loops, name), () -> flag.set(null, 1));
        }
        Pipe pipe = Pipe.open();
        collectDuring("native read", () -> pipe.source().read(ByteBuffer.allocate(1)), () -> pipe.sink().write(ByteBuffer.allocate(1)));
        collectDuring("critical region", () -> {
            Deflater deflater = new Deflater();
            while (!stop) { deflater.setInput(new byte[50_000]); deflater.deflate(new byte[1000]); }
            deflater.end();
        }, () -> {});
        long[] sums = new long[4];
        Threads.race(4, t -> {
            long[][] window = new long[64][];
            for (int i = 0; i < HOT; i++) {
                if (i >= 64) sums[t] += window[i % 64][0];
                (window[i % 64] = new long[200])[0] = i;
            }
        });
        show("allocating together", () -> sums);

        // The VM exits although a daemon thread is still running.
        Thread daemon = new Thread(() -> { while (true) { } });
        daemon.setDaemon(true);
        daemon.start();
        System.gc();
    }
}
