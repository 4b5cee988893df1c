import java.util.List;

/** Prints the arguments and settings that the launcher passed. */
public class Echo {
    public static void main(String[] args) throws Exception {
        boolean assertions = false;
        assert assertions = true;
        System.out.println(List.of(args) + " " + System.getProperty("given") + " " + assertions);
        System.out.println(System.getProperty("java.class.path") + " " + (Echo.class.getClassLoader() == null));
        System.out.println(Object.class.getModule().isOpen("java.lang", Echo.class.getModule()));
    }
}
