/** Prints how many of a loop's allocations change the free memory: at first, after a collection, and in a new thread. */
public class Refills {
    static Object retained;

    static void countRefills(int objectCount) {
        Runtime runtime = Runtime.getRuntime();
        int changes = 0;
        for (int i = 0; i < objectCount; i++) {
            long before = runtime.freeMemory();
            retained = i % 2 == 0 ? new Object() : new int[3];
            if (runtime.freeMemory() != before) changes++;
        }
        System.out.println(changes);
    }

    public static void main(String[] args) {
        int objectCount = Integer.parseInt(args[0]);
        countRefills(objectCount);
        System.gc();
        countRefills(objectCount);
        new Thread(() -> countRefills(objectCount)).start();
    }
}
