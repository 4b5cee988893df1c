import static support.Show.showCompletion;

import support.Threads;

/** System.exit from any thread runs the hooks, skips finally blocks and stops other threads. */
public class ExitByCall {
    public static void main(String[] args) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        Thread removed = new Thread(() -> System.out.println("removed hook"));
        runtime.addShutdownHook(removed);
        runtime.removeShutdownHook(removed);
        runtime.addShutdownHook(new Thread(() -> showCompletion("hook", () -> { System.gc(); runtime.addShutdownHook(removed); })));
        try {
            Threads.start(() -> System.exit(256 + 42)).join();
        } finally {
            System.out.println("finally");
        }
    }
}
