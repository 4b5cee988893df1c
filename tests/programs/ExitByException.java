import support.Threads;

/** An uncaught exception in main sets exit code 1, after the other threads and the shutdown hooks finish. */
public class ExitByException {
    public static void main(String[] args) {
        System.setErr(System.out);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Threads.start(() -> {
            main.join();
            System.out.println("last thread");
        });
        throw new IllegalStateException("from main", new Error("cause"));
    }
}
