/** Runtime.halt in a hook ends a normal shutdown at once, with its own code. */
public class ExitByHalt {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("hook");
            Runtime.getRuntime().halt(9);
            System.out.println("after halt");
        }));
    }
}
