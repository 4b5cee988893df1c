import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;
import support.Loader;

/** Malformed names, attributes that are newer than the class file version, and loaders with inconsistent results. */
public class LoadingEdgeCases {
    static void checkMalformedArrayNames() throws Exception {
        Loader loader = new Loader(new ClassBuilder("Link"));
        Class.forName("[[LLink;", false, loader);
        Class.forName("[[I");
        for (String name : List.of("[Link", "[[Link", "[LLink", "[L[I;", "[L[LLink;;", "[L;", "[V", "[II", "[")) {
            show(name, () -> Class.forName(name, false, loader));
        }
        for (int dimensions : new int[] {255, 256, 60_000, 3_000_000}) {
            show(dimensions + " dimensions", () -> Class.forName("[".repeat(dimensions) + "I").isArray());
        }
    }

    static void checkNestAttributes(int version) {
        ClassBuilder host = new ClassBuilder(version, 0, PUB, "Host", OBJ).addMethod(Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC, "secret()V", "return");
        host.visitNestMember("Member");
        ClassBuilder member = new ClassBuilder("Member").addStaticMethod("peek()V", "invokestatic Host.secret()V return");
        member.visitNestHost("Host");
        Loader loader = new Loader(host, member);
        show("host of version " + version, () -> loader.loadClass("Member").getNestHost());
        show("  private call", () -> call(loader.loadClass("Member"), "peek"));
    }

    /** Two threads resolve one reference concurrently. Loading succeeds for one and fails for the other. */
    static class Fickle extends ClassLoader {
        static { registerAsParallelCapable(); }
        final Thread first = Thread.currentThread();
        final Class<?> user = define(new ClassBuilder("User").addStaticMethod("use()Ljava/lang/Object;", "ldc #Target areturn"));
        final boolean firstFails;
        Fickle(boolean firstFails) { this.firstFails = firstFails; }

        Class<?> define(ClassBuilder builder) {
            byte[] bytes = builder.toByteArray();
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals("Target")) return super.loadClass(name, resolve);
            boolean isFirst = Thread.currentThread() == first;
            if (isFirst) CompletableFuture.runAsync(() -> show("overtaking", () -> call(user, "use"))).join();
            if (isFirst == firstFails) throw new ClassNotFoundException(name);
            return define(new ClassBuilder("Target"));
        }
    }

    static void checkFirstResolutionIsFinal(boolean firstFails) {
        Class<?> user = new Fickle(firstFails).user;
        for (String label : List.of("overtaken", "later")) show(label, () -> call(user, "use"));
    }

    /** A second definition is a duplicate, whether or not a constraint names the first. */
    static void checkDuplicateDefinition() throws Throwable {
        class Twice extends Loader {
            Twice() { super(new ClassBuilder("Data"), new ClassBuilder("Api").addStaticMethod("make()LData;", "aconst_null areturn")); }
            Class<?> again() {
                byte[] bytes = new ClassBuilder("Data").toByteArray();
                return defineClass("Data", bytes, 0, bytes.length);
            }
        }
        Twice parent = new Twice();
        Loader child = new Loader("child", parent, new ClassBuilder("User").addStaticMethod("use()V", "invokestatic Api.make()LData; return"));
        call(child.loadClass("User"), "use");
        parent.loadClass("Data");
        try {
            parent.again();
        } catch (LinkageError error) {
            show("duplicate", () -> error.getMessage().contains("attempted duplicate class definition"));
        }
    }

    static void checkSignatureAttribute(int version) {
        ClassBuilder builder = new ClassBuilder(version, 0, PUB, "Generic", OBJ);
        builder.visitField(PUB, "names", "Ljava/util/List;", "Ljava/util/List<Ljava/lang/String;>;", null)
            .visitAnnotation("Ljava/lang/Deprecated;", true);
        show("signature in version " + version, () -> builder.load().getField("names").getGenericType());
        show("  annotations", () -> builder.load().getField("names").getAnnotations().length);
    }

    /** Linking a virtual call does not make a static call through the same reference legal. */
    static void checkSharedPolymorphicReference() throws Exception {
        String type = "(Ljava/lang/invoke/MethodHandle;)I", invoke = " java/lang/invoke/MethodHandle.invokeExact()I ireturn";
        Class<?> user = new ClassBuilder("User").addStaticMethod("right" + type, "aload 0 invokevirtual" + invoke).addStaticMethod("wrong" + type, "invokestatic" + invoke).load();
        for (String name : List.of("right", "wrong")) {
            show(name, () -> {
                try {
                    return call(user, name, MethodHandles.constant(int.class, 7));
                } catch (IncompatibleClassChangeError error) {
                    return "refused";
                }
            });
        }
    }

    public static void main(String[] args) throws Throwable {
        checkNestAttributes(54);
        checkNestAttributes(55);
        checkSignatureAttribute(48);
        checkSignatureAttribute(49);
        checkSharedPolymorphicReference();
        checkFirstResolutionIsFinal(true);
        checkFirstResolutionIsFinal(false);
        checkDuplicateDefinition();
        show("interface with a final method of Object", () -> new ClassBuilder(ITF, "Face", OBJ).addMethod(ABS, "notify()V", null).load());
        checkMalformedArrayNames();
    }
}
