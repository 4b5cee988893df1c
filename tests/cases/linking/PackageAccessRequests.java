// max-jdk: 21
// flags: -Djava.security.manager=allow
// A security manager checks the classes that code resolves, once for each domain, and not those resolved before it was installed.
import java.security.Permission;
import java.util.ArrayList;
import java.util.List;

@SuppressWarnings("removal")
public class PackageAccessRequests {
    static final List<String> checkedPackages = new ArrayList<>();

    static class Earlier { static Object get() { return java.util.zip.CRC32.class; } }
    static class Later { static Object get() { return java.util.zip.CRC32.class; } }
    static class Refused { static Object get() { return java.util.zip.Adler32[].class; } }
    static class Allowed { static Object get() { return java.text.Bidi.class; } }
    static class AllowedAgain { static Object get() { return java.text.Bidi.class; } }

    public static void main(String[] args) {
        Earlier.get();
        SecurityManager manager = new SecurityManager() {
            @Override public void checkPermission(Permission permission) { }

            @Override public void checkPackageAccess(String name) {
                if (name.equals("java.text")) checkedPackages.add(name);
                if (name.equals("java.util.zip")) throw new SecurityException(name);
            }
        };
        manager.checkPackageAccess("java.text");
        System.setSecurityManager(manager);
        System.out.println(Later.get());
        System.out.println(Allowed.get());
        int checkCount = checkedPackages.size();
        System.out.println(AllowedAgain.get());
        System.out.println(checkedPackages.size() - checkCount);
        try {
            System.out.println(Refused.get());
        } catch (SecurityException e) {
            System.out.println(e);
        }
    }
}
