// OutOfMemoryError can always be thrown, even if the program retains every error, and the heap stays within -Xmx.
// flags: -Xmx8m -XX:+UseSerialGC
public class RetainedOutOfMemoryErrors {
    static Object[] head;
    static final Throwable[] ERRORS = new Throwable[100];

    static void fillHeap(int depth) {
        if (depth > 0) fillHeap(depth - 1);
        while (true) head = new Object[] {head, new byte[1000]};
    }

    public static void main(String[] arguments) {
        Runtime runtime = Runtime.getRuntime();
        boolean isWithinLimit = runtime.totalMemory() <= runtime.maxMemory();
        for (int i = 0; i < ERRORS.length; i++) {
            try {
                fillHeap(1000);
            } catch (OutOfMemoryError e) {
                ERRORS[i] = e;
                isWithinLimit &= runtime.totalMemory() <= runtime.maxMemory();
            }
        }
        int retainedBytes = 0;
        for (; head != null; head = (Object[]) head[0]) retainedBytes += 1000;
        System.out.println(isWithinLimit + " " + (retainedBytes < 8 << 20));
        System.out.println(java.util.Arrays.stream(ERRORS).map(Throwable::getMessage).distinct().toList());
    }
}
