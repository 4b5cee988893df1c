import static support.ClassBuilder.PS;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Stream;
import support.ClassBuilder;
import support.Loader;

/** The boot layer, and readability, exports and opens in a layer made at run time. */
public class Modules {
    static ModuleFinder createFinder(ModuleDescriptor descriptor, ClassBuilder... builders) {
        Map<String, byte[]> classes = new Loader(builders).classes;
        ModuleReader reader = new ModuleReader() {
            public Optional<URI> find(String name) { return Optional.empty(); }
            public Optional<ByteBuffer> read(String name) {
                return Optional.ofNullable(classes.get(name.replace(".class", "").replace('/', '.'))).map(ByteBuffer::wrap);
            }
            public Stream<String> list() { return Stream.empty(); }
            public void close() {}
        };
        ModuleReference reference = new ModuleReference(descriptor, null) {
            public ModuleReader open() { return reader; }
        };
        return new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.of(reference).filter(r -> name.equals(descriptor.name())); }
            public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
    }

    static ClassBuilder buildCaller(String name) {
        ClassBuilder user = new ClassBuilder(name).addStaticMethod("fail()V", "aconst_null athrow");
        for (String p : List.of("api", "friends", "impl")) user.addStaticMethod(p + "()Ljava/lang/Object;", "invokestatic " + p + "/C.get()Ljava/lang/Object; areturn");
        return user;
    }

    public static void main(String[] args) throws Throwable {
        Module base = Object.class.getModule(), own = Modules.class.getModule();
        show("boot", () -> list(base, own.isNamed(), int[].class.getModule(), java.sql.Date.class.getModule(), base.getLayer() == ModuleLayer.boot(),
            base.isExported("java.lang"), base.isExported("jdk.internal.misc"), base.isOpen("java.lang", own), base.canRead(own), own.canRead(base)));
        showCompletion("deep reflection", () -> String.class.getDeclaredField("value").setAccessible(true));
        showWithMessages("internal class", () -> call(new ClassBuilder("Spy").addStaticMethod("run()Ljava/lang/Object;", "ldc #jdk/internal/misc/VM areturn").load(), "run"));
        show("services", () -> ServiceLoader.load(java.nio.file.spi.FileSystemProvider.class).stream().map(p -> p.get().getScheme()).sorted().toList());

        ModuleFinder finder = ModuleFinder.compose(
            createFinder(ModuleDescriptor.newModule("lib").exports("api").exports("friends", Set.of("app")).packages(Set.of("impl")).build(),
                new ClassBuilder("api/C").addTextMethod(PS, "get", "api"), new ClassBuilder("friends/C").addTextMethod(PS, "get", "friends"), new ClassBuilder("impl/C").addTextMethod(PS, "get", "impl")),
            createFinder(ModuleDescriptor.newModule("app").version("1.2").requires("lib").exports("app").build(), buildCaller("app/Main")),
            createFinder(ModuleDescriptor.newModule("stranger").exports("stranger").build(), buildCaller("stranger/Main"), buildCaller("stranger/Later")));
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("app", "stranger"));
        ModuleLayer.Controller controller = ModuleLayer.defineModulesWithOneLoader(configuration, List.of(ModuleLayer.boot()), null);
        ClassLoader loader = controller.layer().findLoader("app");
        Class<?> app = loader.loadClass("app.Main"), stranger = loader.loadClass("stranger.Main"), impl = loader.loadClass("impl.C");
        Class<?> unnamed = new Loader(loader, buildCaller("Unnamed")).loadClass("Unnamed");
        for (Class<?> user : List.of(app, stranger, unnamed)) {
            for (String p : List.of("api", "friends", "impl")) showWithMessages(user.getName() + " uses " + p, () -> call(user, p));
        }
        show("reflection", () -> call(impl, "get"));
        controller.addOpens(impl.getModule(), "impl", own).addReads(stranger.getModule(), impl.getModule());
        controller.addExports(impl.getModule(), "impl", stranger.getModule());
        show("reflection once open", () -> call(impl, "get"));
        show("once exported", () -> call(loader.loadClass("stranger.Later"), "impl"));
        show("an earlier failure stays", () -> call(stranger, "impl"));
        try {
            call(app, "fail");
        } catch (NullPointerException e) {
            System.out.println(e.getStackTrace()[0]);
        }
    }
}
