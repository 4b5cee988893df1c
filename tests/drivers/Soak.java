import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CyclicBarrier;
import java.util.function.IntSupplier;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

/** Repeats one operation, and prints the peak of resident kilobytes after half of them and after all. */
public class Soak {
    public static class Plugin implements IntSupplier {
        static final int[] STATE = new int[100];

        public int getAsInt() {
            int sum = 0;
            for (int i = 0; i < 50; i++) sum += ++STATE[i];
            return sum;
        }
    }

    static Object retained;

    static void runPlugin(Class<?> plugin) throws Exception {
        ((IntSupplier) plugin.getConstructor().newInstance()).getAsInt();
    }

    static void runIteration(String kind, byte[] plugin) throws Exception {
        switch (kind) {
            case "loaders" -> {
                Case loader = new Case();
                loader.files.put("Soak$Plugin", plugin);
                runPlugin(loader.loadClass("Soak$Plugin"));
            }
            case "hidden" -> runPlugin(MethodHandles.lookup().defineHiddenClass(plugin, true).lookupClass());
            case "threads" -> {
                Thread thread = new Thread(() -> retained = new int[10]);
                thread.start();
                thread.join();
            }
            case "monitors" -> {
                Object lock = retained = new int[50];
                synchronized (lock) {
                    Thread.currentThread().interrupt();
                    try {
                        lock.wait();
                    } catch (InterruptedException expected) {
                        lock.hashCode();
                    }
                }
            }
            case "buffers" -> retained = ByteBuffer.allocateDirect(1 << 14);
            case "garbage" -> {
                for (int i = 0; i < 100; i++) retained = new Object[] {new byte[1000], i % 10 == 0 ? null : retained};
            }
            case "hoard" -> retained = new Object[] {new long[1 << 13], retained};
            default -> throw new IllegalArgumentException(kind);
        }
    }

    static void printPeakResidentSize() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmHWM")).findAny().get();
        System.out.println(line.replaceAll("\\D", ""));
    }

    /** Keeps count threads alive at once, and stops them for a collection. */
    static void runManyThreads(int count) throws Exception {
        CyclicBarrier barrier = new CyclicBarrier(count + 1, System::gc);
        for (int i = 0; i < count; i++) {
            new Thread(() -> {
                try {
                    barrier.await();
                } catch (Exception e) {
                    System.exit(1);
                }
            }).start();
        }
        barrier.await();
    }

    /** Loads and drops classes with many static fields, which take far more space outside the heap than in it. */
    static void loadWideClasses(int count) throws Exception {
        retained = new byte[64][1 << 23];
        System.gc();
        ClassWriter wide = new ClassWriter(0);
        wide.visit(Opcodes.V1_8, 0, "Wide", null, "java/lang/Object", null);
        for (int i = 0; i < 2000; i++) wide.visitField(Opcodes.ACC_STATIC, "f" + i, "J", null, null);
        byte[] file = wide.toByteArray();
        for (int i = 0; i < count; i++) {
            Case loader = new Case();
            loader.files.put("Wide", file);
            loader.loadClass("Wide");
        }
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        if (args[0].equals("crowd")) {
            runManyThreads(count);
            return;
        }
        if (args[0].equals("sprawl")) {
            loadWideClasses(count);
            return;
        }
        byte[] plugin = Soak.class.getResourceAsStream("Soak$Plugin.class").readAllBytes();
        for (int i = 1; i <= count; i++) {
            runIteration(args[0], plugin);
            if (i == count / 2 || i == count) printPeakResidentSize();
        }
        System.gc();
    }
}
