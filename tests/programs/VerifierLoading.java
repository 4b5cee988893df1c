import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.show;

import java.util.Set;
import java.util.TreeSet;
import support.ClassBuilder;
import support.Loader;

/** Verification loads only the classes that a check needs, and a class that fails it fails every time. */
public class VerifierLoading {
    static Object listLoadedClasses(String signature, String code) throws Exception {
        Set<String> loaded = new TreeSet<>();
        ClassBuilder[] classes = {new ClassBuilder("Main").addStaticMethod(signature, code), new ClassBuilder("Base"), new ClassBuilder(PUB, "Derived", "Base"),
            new ClassBuilder(ITF, "Face", OBJ), new ClassBuilder(PUB, "Fault", "java/lang/Error")};
        Loader loader = new Loader(classes) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                loaded.add(name);
                return super.findClass(name);
            }
        };
        Class.forName("Main", true, loader);
        return loaded;
    }

    public static void main(String[] args) throws Exception {
        for (String to : new String[] {"Derived", OBJ, "Face", "Base", "Missing", "Fault"}) {
            show("to " + to, () -> listLoadedClasses("f(LDerived;)L" + to + ";", "aload 0 areturn"));
            show("to an array of " + to, () -> listLoadedClasses("f([LDerived;)[L" + to + ";", "aload 0 areturn"));
            show("null to " + to, () -> listLoadedClasses("f()L" + to + ";", "aconst_null areturn"));
        }
        show("named only", () -> listLoadedClasses("f()I", "getstatic Derived.x:LBase; instanceof Face ireturn"));
        show("caught", () -> listLoadedClasses("f()V", "try a b b Fault a: return b: athrow"));
        Loader loader = new Loader(new ClassBuilder("Bad").addStaticMethod("f()I", "aconst_null ireturn"), new ClassBuilder(PUB, "Child", "Bad"));
        show("loading is not linking", () -> Class.forName("Bad", false, loader));
        for (String name : new String[] {"Bad", "Bad", "Child"}) show(name, () -> Class.forName(name, true, loader));
    }
}
