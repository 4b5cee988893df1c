/** Prints "ready", then waits for a signal while it holds a monitor. */
public class SignalTarget {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        synchronized (SignalTarget.class) {
            System.out.println("ready");
            System.in.read();
        }
    }
}
