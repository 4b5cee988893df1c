import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PS;
import static support.ClassBuilder.PUB;
import static support.Show.show;

import java.util.List;
import support.ClassBuilder;
import support.Loader;

/** Two loaders must resolve each class name in a shared signature to the same class. */
public class LoaderConstraints {
    /** A child-first loader. */
    static class Selfish extends Loader {
        Selfish(ClassLoader parent, ClassBuilder... builders) { super("child", parent, builders); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            return classes.containsKey(name) ? findClass(name) : super.loadClass(name, resolve);
        }
    }

    static void runScenario(String label, ClassBuilder user) throws Exception {
        for (String loadedFirst : List.of("both", "parent", "child", "neither", "agreed")) {
            Loader parent = new Loader("parent", null, new ClassBuilder("Data"), new ClassBuilder(ITF, "Face", OBJ).addMethod(ABS, "take(LData;)V", null),
                new ClassBuilder("Api").addConstructor().addField(PS, "data", "[LData;").addStaticMethod("make()LData;", "aconst_null areturn").addMethod(PUB, "take(LData;)V", "return"));
            Loader child = loadedFirst.equals("agreed") ? new Selfish(parent, user) : new Selfish(parent, user, new ClassBuilder("Data"));
            if (loadedFirst.equals("both") || loadedFirst.equals("parent")) parent.loadClass("Data");
            if (loadedFirst.equals("both") || loadedFirst.equals("child")) child.loadClass("Data");
            show(label + ", " + loadedFirst, () -> child.make("User") != null);
            show("  then parent", () -> Class.forName("Data", false, parent));
            show("  then child", () -> Class.forName("Data", false, child));
        }
    }

    static ClassBuilder buildCaller(String code) {
        return new ClassBuilder("User").addMethod(PUB, "<init>()V", "aload 0 invokespecial java/lang/Object.<init>()V " + code + " pop return");
    }

    public static void main(String[] args) throws Exception {
        runScenario("method", buildCaller("invokestatic Api.make()LData;"));
        runScenario("field", buildCaller("getstatic Api.data:[LData;"));
        runScenario("override", new ClassBuilder(PUB, "User", "Api").addConstructor().addMethod(PUB, "take(LData;)V", "return"));
        runScenario("implementation", new ClassBuilder(PUB, "User", OBJ, "Face").addConstructor().addMethod(PUB, "take(LData;)V", "return"));
    }
}
