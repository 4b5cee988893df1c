import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import support.ClassBuilder;
import support.IsolatingLoader;
import support.Loader;

/** Delegation, namespaces, run-time packages, and the errors of defineClass. */
public class ClassLoaders {
    public static class Counter implements IntSupplier {
        static int count;
        public int getAsInt() { return ++count; }
    }

    static class Logging extends Loader {
        Logging(ClassBuilder... builders) { super((ClassLoader) null, builders); }
        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            System.out.println("  asked for " + name);
            return switch (name) {
                case "Throws" -> throw new IllegalStateException("from the loader");
                case "Null" -> null;
                case "Impostor" -> String.class;
                default -> super.findClass(name);
            };
        }
        boolean knows(String name) { return findLoadedClass(name) != null; }
    }

    public static void main(String[] args) throws Throwable {
        String name = "ClassLoaders$Counter";
        IsolatingLoader one = new IsolatingLoader("one", name), two = new IsolatingLoader("two", name);
        IntSupplier a = (IntSupplier) one.make(name), b = (IntSupplier) two.make(name);
        show("own statics", () -> list(a.getAsInt(), a.getAsInt(), b.getAsInt(), Counter.count, a.getClass() == b.getClass(), a instanceof Counter));
        show("loaders", () -> list(String.class.getClassLoader(), int[].class.getClassLoader(), java.sql.Date.class.getClassLoader().getName(),
            Counter[][].class.getClassLoader().getName(), Class.forName("[[L" + name + ";", false, one).getClassLoader().getName(),
            Thread.currentThread().getContextClassLoader().getName()));
        show("boot loader", () -> Class.forName(name, false, null));
        show("code source", () -> list(Counter.class.getProtectionDomain().getCodeSource().getLocation().getProtocol(),
            String.class.getProtectionDomain().getCodeSource(), Counter.class.getSigners(), String.class.getResource("String.class")));
        byte[] bytes = IsolatingLoader.bytesOf(name);
        showWithMessages("duplicate", () -> one.define(name, bytes));
        showWithMessages("wrong name", () -> new IsolatingLoader("x").define("Other", bytes));
        showWithMessages("no name", () -> new IsolatingLoader("x").define(null, bytes));
        showWithMessages("prohibited", () -> new IsolatingLoader("x").define("java.lang.Mine", bytes));
        show("prohibited without a name", () -> new IsolatingLoader("x").define(null, new ClassBuilder("java/lang/Mine").toByteArray()));
        showWithMessages("truncated", () -> new IsolatingLoader("x").define(name, Arrays.copyOf(bytes, 50)));
        show("trailing bytes", () -> new IsolatingLoader("x").define(name, Arrays.copyOf(bytes, bytes.length + 1)));

        ClassBuilder user = new ClassBuilder("User").addField(PUB, "unused", "LNever;");
        List<String> targets = List.of("Child", "Throws", "Null", "Impostor", "Missing");
        for (String target : targets) user.addStaticMethod("use" + target + "()Ljava/lang/Object;", "ldc #" + target + " areturn");
        Logging logging = new Logging(user, new ClassBuilder(ITF, "Face", OBJ), new ClassBuilder("Parent"), new ClassBuilder(PUB, "Child", "Parent", "Face"));
        Class<?> loaded = logging.loadClass("User");
        for (String target : targets) showWithMessages(target, () -> call(loaded, "use" + target));
        show("resolved once", () -> call(loaded, "useChild"));
        show("recorded as initiating", () -> list(logging.knows("java.lang.Object"), logging.knows("Parent"), logging.knows("java.util.List")));

        Loader base = new Loader(new ClassBuilder("p/Base").addConstructor().addTextMethod(0, "who", "base").addMethod(PUB, "toString()Ljava/lang/String;",
            "aload 0 invokevirtual p/Base.who()Ljava/lang/Object; checkcast java/lang/String areturn"),
            new ClassBuilder(PUB, "p/Near", "p/Base").addConstructor().addTextMethod(0, "who", "near"));
        Loader far = new Loader(base, new ClassBuilder(PUB, "p/Far", "p/Base").addConstructor().addTextMethod(PUB, "who", "far"));
        show("a package is per loader", () -> far.make("p.Near") + " " + far.make("p.Far"));
    }
}
