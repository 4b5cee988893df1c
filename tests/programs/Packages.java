// flags: -Xbootclasspath/a:/usr/share/java/asm.jar
import static support.Show.list;
import static support.Show.show;

import java.lang.reflect.Proxy;
import java.util.Arrays;

/** The boot loader's packages: those of its modules, of appended jars, and of proxies. */
public class Packages {
    @SuppressWarnings("deprecation")
    public static void main(String[] args) {
        show("of a module", () -> list(String.class.getPackage(), String.class.getPackage().isSealed()));
        show("with no class loaded", () -> Package.getPackage("javax.sound.midi"));
        show("appended", () -> list(org.objectweb.asm.Type.class.getClassLoader(), org.objectweb.asm.Type.class.getPackage().getName()));
        Object proxy = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null);
        show("of a proxy", () -> proxy.getClass().getPackage());
        show("all", () -> Arrays.stream(Package.getPackages()).map(Package::getName).filter(name -> name.matches("java.lang|org.*|.*proxy.*")).sorted().toList());
    }
}
