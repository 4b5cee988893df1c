// Young objects survive when old arrays receive them through stores, copies and fills of any length and alignment, from
// threads that may end before the next collection. An int array of the same values is the oracle.
// flags: -Xmx64m
import java.util.Arrays;
import java.util.Random;

public class RememberedSlots {
    static final int LENGTH = 100_000;
    static final int[][] OBJECTS = new int[LENGTH][];
    static final int[] EXPECTED = new int[LENGTH];
    static Object sink;

    static void mutate(Random random) {
        for (int step = 0; step < 100; step++) {
            int count = random.nextInt(1 << random.nextInt(12)), value = random.nextInt();
            int source = random.nextInt(LENGTH - count), target = random.nextInt(LENGTH - count);
            Arrays.fill(OBJECTS, source, source + count, new int[] {value});
            Arrays.fill(EXPECTED, source, source + count, value);
            if (random.nextBoolean()) target = Math.max(0, Math.min(LENGTH - count, source + random.nextInt(9) - 4));
            System.arraycopy(OBJECTS, source, OBJECTS, target, count);
            System.arraycopy(EXPECTED, source, EXPECTED, target, count);
        }
        for (int step = random.nextInt(40_000); step > 0; step--) {
            int index = random.nextInt(LENGTH);
            OBJECTS[index] = new int[] {EXPECTED[index] = step};
        }
    }

    public static void main(String[] arguments) throws Exception {
        Arrays.fill(OBJECTS, new int[1]);
        System.gc();
        Random random = new Random(1);
        int mismatches = 0;
        for (int round = 0; round < 30; round++) {
            Thread thread = new Thread(() -> mutate(random));
            thread.start();
            thread.join();
            mutate(random);
            for (int i = 0; i < 10_000; i++) sink = new byte[1000];
            for (int i = 0; i < LENGTH; i++) if (OBJECTS[i][0] != EXPECTED[i]) mismatches++;
        }
        System.out.println("mismatches " + mismatches);
    }
}
