import java.net.URL;
import java.net.URLClassLoader;

/** Runs a class in two loaders, retains them if the argument is `true`, and then collects garbage. */
public class Unloading {
    public static class Guest implements Runnable {
        int iterationCount;

        public void run() {
            while (iterationCount < 500) iterationCount++;
        }
    }

    static final Object[] retained = new Object[3];

    static void loadAndRun(int index, boolean retainsClass) throws Exception {
        URL[] path = {Unloading.class.getProtectionDomain().getCodeSource().getLocation()};
        Class<?> guest = new URLClassLoader(path, null).loadClass("Unloading$Guest");
        ((Runnable) guest.getConstructor().newInstance()).run();
        retained[index] = guest;
        retained[retainsClass ? 0 : index] = null;
    }

    public static void main(String[] args) throws Exception {
        for (int index = 1; index < 3; index++) loadAndRun(index, Boolean.parseBoolean(args[0]));
        System.gc();
        System.out.println(java.lang.management.ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
