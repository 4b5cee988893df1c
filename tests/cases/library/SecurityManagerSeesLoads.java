// max-jdk: 21
// flags: -Djava.security.manager=allow
// The application class loader asks the security manager about a boot class that the VM resolves through it.
public class SecurityManagerSeesLoads {
    @SuppressWarnings("removal")
    public static void main(String[] args) throws Exception {
        System.setSecurityManager(new SecurityManager());
        try {
            System.out.println(Class.forName("sun.misc.Signal"));
        } catch (SecurityException exception) {
            System.out.println(exception.getMessage());
        }
    }
}
