import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;

/** Dynamic proxies: boxing, Object's methods, default methods and undeclared exceptions. */
public class Proxies {
    public interface Service {
        long sum(int a, long b, double c);
        void declared() throws IOException;
        void undeclared();
        int wrongType();
        int nothing();
        default String greet(String name) { return "hello " + name + sum(1, 2, 3); }
    }
    interface Internal { char letter(); }

    static Object handle(Object proxy, Method method, Object[] args) throws Throwable {
        System.out.println("  " + method.getDeclaringClass().getSimpleName() + "." + method.getName() + Arrays.toString(args));
        return switch (method.getName()) {
            case "sum" -> 6L;
            case "declared", "undeclared" -> throw new IOException("checked");
            case "greet" -> InvocationHandler.invokeDefault(proxy, method, args);
            case "hashCode" -> 42;
            case "letter" -> 'p';
            case "nothing" -> null;
            default -> "text";
        };
    }

    public static void main(String[] args) {
        ClassLoader loader = Proxies.class.getClassLoader();
        Service service = (Service) Proxy.newProxyInstance(loader, new Class<?>[] {Service.class, Runnable.class}, Proxies::handle);
        Internal internal = (Internal) Proxy.newProxyInstance(loader, new Class<?>[] {Internal.class}, Proxies::handle);
        show("primitives", () -> service.sum(-1, Long.MIN_VALUE, 0.5) + " " + internal.letter());
        show("Object", () -> service + " " + service.hashCode());
        show("default", () -> service.greet("you"));
        showCompletion("second interface", ((Runnable) service)::run);
        showCompletion("declared", service::declared);
        showCompletion("undeclared", service::undeclared);
        show("wrong type", service::wrongType);
        show("null for a primitive", service::nothing);
        show("classes", () -> list(Proxy.isProxyClass(service.getClass()), service.getClass().getModule().isNamed(), internal.getClass().getModule().isNamed()));
        show("not an interface", () -> Proxy.newProxyInstance(loader, new Class<?>[] {String.class}, Proxies::handle));
    }
}
