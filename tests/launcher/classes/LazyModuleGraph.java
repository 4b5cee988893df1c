import java.lang.reflect.Proxy;
import java.net.URL;
import java.util.Arrays;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** The module graph is complete at a program's first query, whichever that is. Each query runs in a new VM. */
public class LazyModuleGraph {
    static Object queryAfterStackOverflow() {
        try {
            return queryAfterStackOverflow();
        } catch (StackOverflowError e) {
            return String.class.getModule().getDescriptor().exports().size();
        }
    }

    static Object runQuery(String query) throws Exception {
        Module base = Object.class.getModule();
        return switch (query) {
            case "identity" -> base + " " + (ModuleLayer.boot().findModule("java.base").get() == base) + " " + (int[].class.getModule() == base);
            case "exports" -> base.isExported("jdk.internal.misc") + " " + base.getLayer().modules().size();
            case "platform" -> Class.forName("java.sql.Date").getClassLoader().getName();
            case "boot" -> Class.forName("java.util.logging.Level", false, null).getModule();
            case "resource" -> ClassLoader.getSystemResource("java/lang/Object.class");
            case "service" -> ServiceLoader.load(java.nio.file.spi.FileSystemProvider.class).stream().count();
            case "finder" -> java.lang.module.ModuleFinder.ofSystem().find("java.sql").isPresent();
            case "package" -> String.class.getPackage().isSealed();
            case "trace" -> Thread.currentThread().getStackTrace()[0].getModuleVersion();
            case "private" -> String.class.getDeclaredField("value").trySetAccessible();
            case "proxy" -> {
                Proxy.newProxyInstance(null, new Class<?>[] {Callable.class}, (proxy, method, arguments) -> null);
                yield Arrays.stream(Package.getPackages()).anyMatch(each -> each.getName().equals("java.lang"));
            }
            case "properties" -> {
                System.getProperties().clear();
                System.setProperty("jdk.module.addmods.0", "absent");
                yield ModuleLayer.boot().modules().size() + " " + System.getProperties();
            }
            case "threads" -> {
                var task = new FutureTask<>(() -> Class.forName("java.sql.Date").getModule());
                new Thread(task, "Common-Cleaner").start();
                yield ModuleLayer.boot().modules().size() + " " + task.get();
            }
            case "handlers" -> {
                URL.setURLStreamHandlerFactory(protocol -> {
                    throw new AssertionError(protocol);
                });
                yield base.getDescriptor().name();
            }
            case "interrupted" -> {
                Thread.currentThread().interrupt();
                yield base.getLayer().modules().size() + " " + Thread.interrupted();
            }
            default -> queryAfterStackOverflow();
        };
    }

    public static void main(String[] args) throws Exception {
        System.out.println(runQuery(args[0]));
    }
}
