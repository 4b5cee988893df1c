import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/** Links every class of java.base, so that `--translate=load` translates every method that has an intrinsic. */
public class LinkBaseModule {
    public static void main(String[] arguments) throws Exception {
        Path root = Path.of(URI.create("jrt:/java.base"));
        try (var paths = Files.walk(root)) {
            for (Path path : paths.toList()) {
                String name = root.relativize(path).toString();
                if (name.endsWith(".class") && !name.equals("module-info.class")) {
                    Class.forName(name.substring(0, name.length() - 6).replace('/', '.'), false, null).getDeclaredFields();
                }
            }
        }
    }
}
