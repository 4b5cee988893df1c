import java.io.*;

/** Defines, verifies and initializes one class in many loaders. */
public class ClassLoading extends ClassLoader {
    public static class Plugin implements Runnable {
        static final int[] TABLE = {3, 1, 4, 1, 5};

        @Override public void run() {
            java.util.Arrays.sort(TABLE);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = ClassLoading.class.getResourceAsStream("ClassLoading$Plugin.class")) {
            bytes = in.readAllBytes();
        }
        int loaded = 0;
        for (; loaded < 15_000; loaded++) {
            Class<?> plugin = new ClassLoading().defineClass(null, bytes, 0, bytes.length);
            ((Runnable) plugin.getConstructor().newInstance()).run();
        }
        System.out.println(loaded);
    }
}
