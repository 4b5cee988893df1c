// Expected: prints "torn 0" for each kind. A copy of an array that another thread is writing holds only values that were stored (JLS 17.4, 17.6, 17.7).
import java.util.Arrays;

public class TornReferenceCopy {
    static volatile boolean stop;
    static final Object[] pool = new Object[234_567];

    public static void main(String[] arguments) throws Exception {
        // Two objects that lie far apart, so that their references differ in several bytes.
        Arrays.setAll(pool, i -> new Object());
        System.gc();
        Object one = pool[0], other = pool[pool.length - 1];
        for (String kind : new String[] {"clone", "arraycopy", "copyOf", "int[] clone"}) {
            Object[] shared = new Object[3001];
            int[] numbers = new int[3001];
            Arrays.fill(shared, one);
            stop = false;
            Thread writer = new Thread(() -> {
                while (!stop) {
                    if (kind.startsWith("int")) {
                        for (int i = 0; i < numbers.length; i++) numbers[i] = ~numbers[i];
                    } else {
                        for (int i = 0; i < shared.length; i++) shared[i] = shared[i] == one ? other : one;
                    }
                }
            });
            writer.start();
            int torn = 0;
            for (long end = System.nanoTime() + 300_000_000L; torn == 0 && System.nanoTime() < end; ) {
                if (kind.startsWith("int")) {
                    for (int each : numbers.clone()) if (each != 0 && each != -1) torn++;
                    continue;
                }
                Object[] copy = kind.equals("clone") ? shared.clone() : kind.equals("copyOf") ? Arrays.copyOf(shared, 3001) : new Object[3001];
                if (kind.equals("arraycopy")) System.arraycopy(shared, 0, copy, 0, 3001);
                for (Object each : copy) if (each != one && each != other) torn++;
            }
            stop = true;
            writer.join();
            System.out.println(kind + ": torn " + Math.min(torn, 1));
        }
    }
}
