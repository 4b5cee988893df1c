import static org.objectweb.asm.Opcodes.*;
import static support.ClassBuilder.*;
import static support.Show.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import support.ClassBuilder;
import support.Loader;

/** Classes and loaders that try to bind one name to two types, and the errors that reject them. */
public class TypeSafety {
    static final String RUN = "run()Ljava/lang/Object;";

    public static class Namesake { public long value = 7; }

    /** Defines its own classes even if the parent has them. */
    static class ChildFirst extends Loader {
        ChildFirst(ClassLoader parent, ClassBuilder... builders) { super(parent, builders); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : classes.containsKey(name) ? findClass(name) : super.loadClass(name, resolve);
        }
    }

    static String create(String name) { return " new " + name + " dup invokespecial " + name + ".<init>()V "; }

    static Object run(ClassLoader loader) throws Throwable { return call(Class.forName("T", true, loader), "run"); }

    static Object runHidden(ClassBuilder builder) throws Throwable {
        return call(MethodHandles.lookup().defineHiddenClass(builder.toByteArray(), true).lookupClass(), "run");
    }

    static void checkHiddenClasses() {
        String name = "TypeSafety$Namesake", type = "L" + name + ";";
        show("namesake read as hidden", () -> runHidden(new ClassBuilder(name).addField(PUB, "text", "Ljava/lang/String;")
                .addStaticMethod("read(" + type + ")Ljava/lang/Object;", "aload 0 getfield " + name + ".text:Ljava/lang/String; areturn")));
        show("hidden returned as namesake", () -> runHidden(new ClassBuilder(name).addConstructor().addStaticMethod("run()" + type, create(name) + "areturn")));
        show("hidden array as namesake array", () -> runHidden(new ClassBuilder(name).addStaticMethod("run()[" + type, "iconst_1 anewarray " + name + " areturn")));
        show("hidden array descriptor", () -> runHidden(new ClassBuilder(name).addStaticMethod(RUN, "iconst_1 anewarray [" + type + " areturn")).getClass());
        show("hidden uses itself", () -> runHidden(new ClassBuilder(name).addConstructor().addTextMethod(PUB, "get", "own")
                .addStaticMethod(RUN, create(name) + "invokevirtual " + name + ".get()Ljava/lang/Object; areturn")));
    }

    static void checkLoaderResults() {
        ClassBuilder user = new ClassBuilder("T").addStaticMethod(RUN, "iconst_1 anewarray int iconst_0 aaload areturn");
        show("primitive from loader", () -> run(new Loader(user) {
            @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
                return name.equals("int") ? int.class : super.loadClass(name);
            }
        }));
        for (boolean isParallel : new boolean[] {false, true}) {
            ClassLoader loader = isParallel ? new ParallelReentrant() : new Reentrant();
            showWithMessages("re-entrant, parallel " + isParallel, () -> Class.forName("a.Missing", false, loader));
        }
        byte[] bytes = new ClassBuilder("Twice").toByteArray();
        showWithMessages("duplicate", () -> new ClassLoader("twice", null) {
            Object define() {
                defineClass(null, bytes, 0, bytes.length);
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define());
    }

    static class Reentrant extends ClassLoader {
        int depth;

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (++depth == 3) throw new ClassNotFoundException("depth 3");
            return Class.forName(name, false, this);
        }
    }

    static class ParallelReentrant extends ClassLoader {
        static { registerAsParallelCapable(); }
        int depth;

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (++depth == 3) throw new ClassNotFoundException("depth 3");
            return Class.forName(name, false, this);
        }
    }

    /** Runs T where the parent and the child have each loaded their own Token. */
    static Object runWithTwoTokens(ClassBuilder[] inParent, ClassBuilder... inChild) throws Throwable {
        Loader parent = new Loader(inParent), child = new ChildFirst(parent, inChild);
        for (Loader loader : new Loader[] {parent, child}) {
            loader.classes.put("Token", new ClassBuilder("Token").addConstructor().toByteArray());
            Class.forName("Token", false, loader);
        }
        return run(child);
    }

    static void checkConstraints() {
        String mint = "mint()LToken;", body = create("Token") + "areturn";
        ClassBuilder source = new ClassBuilder(ITF, "Source", OBJ).addMethod(ABS, mint, null);
        String callSource = create("T") + "invokeinterface Source." + mint + " areturn";
        for (int access : new int[] {ACC_PRIVATE, PS}) {
            show("implementation behind flags " + access, () -> runWithTwoTokens(
                    new ClassBuilder[] {new ClassBuilder("Base").addConstructor().addMethod(PUB, mint, body)},
                    source, new ClassBuilder(PUB, "T", "Base", "Source").addConstructor().addMethod(access, mint, body).addStaticMethod(RUN, callSource)));
        }
        show("interface that inherits a default", () -> runWithTwoTokens(
                new ClassBuilder[] {new ClassBuilder(ITF, "Minter", OBJ).addMethod(PUB, mint, body)},
                source, new ClassBuilder(ITF, "Both", OBJ, "Source", "Minter"), new ClassBuilder(PUB, "T", OBJ, "Both").addConstructor().addStaticMethod(RUN, callSource)));
        show("field handle", () -> runWithTwoTokens(new ClassBuilder[] {new ClassBuilder("Base").addField(PS, "token", "LToken;")},
                loadConstant(new Handle(H_GETSTATIC, "Base", "token", "LToken;", false))));
        show("javax type in a java interface", () -> {
            String name = "javax/security/auth/Subject";
            ClassLoader loader = new ChildFirst(null, new ClassBuilder(name), new ClassBuilder(PUB, "T", OBJ, "java/security/Principal")
                    .addMethod(PUB, "implies(L" + name + ";)Z", "iconst_0 ireturn").addTextMethod(PS, "run", "linked"));
            Class.forName(name.replace('/', '.'), false, loader);
            Class.forName(name.replace('/', '.'), false, null);
            return run(loader);
        });
    }

    static ClassBuilder loadConstant(Object constant) {
        ClassBuilder builder = new ClassBuilder("T");
        return builder.addStaticMethod(RUN, builder.ldc(constant) + "areturn");
    }

    static void checkAccessAndSelection() {
        showWithMessages("interface calls Object.clone", () -> run(new Loader(new ClassBuilder(ITF, "T", OBJ)
                .addStaticMethod(RUN, "aconst_null invokevirtual java/lang/Object.clone()Ljava/lang/Object; areturn"))));
        showWithMessages("handle to a field of an inaccessible type", () -> run(new Loader(new ClassBuilder(0, "p/Secret", OBJ),
                new ClassBuilder("p/Holder").addField(PS, "secret", "Lp/Secret;"),
                loadConstant(new Handle(H_GETSTATIC, "p/Holder", "secret", "Lp/Secret;", false)))));
        showWithMessages("handle to a private method", () -> run(new Loader(new ClassBuilder("Holder").addTextMethod(ACC_PRIVATE | ACC_STATIC, "get", "x"),
                loadConstant(new Handle(H_INVOKESTATIC, "Holder", "get", "()Ljava/lang/Object;", false)))));
        showWithMessages("handle to a private field", () -> run(new Loader(new ClassBuilder("Holder").addField(ACC_PRIVATE, "x", "I"),
                loadConstant(new Handle(H_GETFIELD, "Holder", "x", "I", false)))));
        showWithMessages("static handle to an instance field", () -> run(new Loader(new ClassBuilder("Holder").addField(PUB, "x", "I"),
                loadConstant(new Handle(H_GETSTATIC, "Holder", "x", "I", false)))));
        showWithMessages("polymorphic handles", () -> list(
                run(new Loader(loadConstant(new Handle(H_INVOKEVIRTUAL, "java/lang/invoke/MethodHandle", "invoke", "(I)J", false)))),
                run(new Loader(loadConstant(new Handle(H_INVOKEVIRTUAL, "java/lang/invoke/VarHandle", "get", "(I)J", false))))));
        showWithMessages("private interface method, wrong receiver", () -> run(new Loader(new ClassBuilder(ITF, "T", OBJ).addTextMethod(ACC_PRIVATE, "get", "x")
                .addStaticMethod(RUN, "ldc 'text invokeinterface T.get()Ljava/lang/Object; areturn"))));
        showWithMessages("invokespecial in interface, wrong receiver", () -> run(new Loader(new ClassBuilder(ITF, "T", OBJ).addTextMethod(ACC_PRIVATE, "get", "x")
                .addStaticMethod(RUN, "ldc 'text invokespecial ^T.get()Ljava/lang/Object; areturn"))));
        showWithMessages("unexported superclass", () -> run(new Loader(new ClassBuilder(PUB, "T", "jdk/internal/misc/VM"))));
        showWithMessages("unexported superinterface", () -> run(new Loader(new ClassBuilder(PUB, "T", OBJ, "sun/nio/ch/Interruptible"))));
        showWithMessages("wrong name", () -> {
            Loader loader = new Loader();
            loader.classes.put("T", new ClassBuilder("Other").toByteArray());
            return run(loader);
        });
        showWithMessages("nest host in another package", () -> {
            ClassBuilder inner = new ClassBuilder("p/Inner");
            inner.visitNestHost("T");
            return run(new Loader(inner.addTextMethod(ACC_PRIVATE | ACC_STATIC, "get", "x"),
                    new ClassBuilder("T").addStaticMethod(RUN, "invokestatic p/Inner.get()Ljava/lang/Object; areturn")));
        });

        String get = "get()Ljava/lang/Object;";
        Loader loader = new Loader(new ClassBuilder(ITF, "Named", OBJ).addTextMethod(PUB, "get", "default"), new ClassBuilder(PUB, "Base", OBJ, "Named").addConstructor(),
                new ClassBuilder(PUB, "T", "Base").addConstructor().addTextMethod(ACC_PROTECTED, "get", "override")
                        .addStaticMethod("virtual(LBase;)Ljava/lang/Object;", "aload 0 invokevirtual Base." + get + " areturn")
                        .addStaticMethod("viaInterface(LBase;)Ljava/lang/Object;", "aload 0 invokeinterface Named." + get + " areturn"));
        for (String caller : new String[] {"virtual", "viaInterface", "virtual"}) {
            show("protected override, " + caller, () -> call(loader.loadClass("T"), caller, loader.make("T")));
        }
        for (String holder : new String[] {"Base", "Named"}) {
            show("protected override, handle of " + holder, () -> MethodHandles.publicLookup()
                    .findVirtual(loader.loadClass(holder), "get", MethodType.methodType(Object.class)).invoke(loader.make("T")));
        }
    }

    static void checkOldClasses() {
        for (int version : new int[] {49, 50, 51}) {
            for (String[] pair : new String[][] {{"[I", "LFace;"}, {"[[I", "LFace;"}, {"[[I", "[LFace;"}, {"[I", "[LFace;"},
                    {"[Ljava/lang/String;", "LFace;"}, {"[Ljava/lang/Object;", "LFace;"}, {"[I", "LT;"}, {"[[I", "[[LFace;"}}) {
                show(version + ": " + pair[0] + " as " + pair[1], () -> run(new Loader(new ClassBuilder(ITF, "Face", OBJ),
                        new ClassBuilder(version, 0, PUB, "T", OBJ).addStaticMethod("pass(" + pair[0] + ")" + pair[1], "aload 0 areturn").addTextMethod(PS, "run", "linked"))));
            }
            show(version + ": stores uninitialized this", () -> run(new Loader(new ClassBuilder(version, 0, PUB, "T", OBJ).addField(PUB, "self", "LT;")
                    .addMethod(PUB, "<init>()V", "aload 0 aload 0 putfield T.self:LT; aload 0 invokespecial java/lang/Object.<init>()V return")
                    .addStaticMethod(RUN, create("T") + "getfield T.self:LT; invokevirtual java/lang/Object.getClass()Ljava/lang/Class; areturn"))));
        }
        for (int version : new int[] {48, 49}) {
            for (String name : new String[] {"a-b", "1a", "a1", "$_", "\u00e9"}) {
                show(version + ": field " + text(name), () -> new ClassBuilder(version, 0, PUB, "T", OBJ).addField(PUB, name, "I").load());
                show(version + ": method " + text(name), () -> new ClassBuilder(version, 0, PUB, "T", OBJ).addTextMethod(PS, name, "x").load());
                show(version + ": class " + text(name), () -> new ClassBuilder(version, 0, PUB, "p/" + name, OBJ).load());
                show(version + ": type " + text(name), () -> new ClassBuilder(version, 0, PUB, "T", OBJ).addField(PUB, "x", "L" + name + ";").load());
            }
        }
        show("invokespecial of a superclass's namesake", () -> run(new ChildFirst(
                new Loader(new ClassBuilder("Top").addConstructor(), new ClassBuilder(PUB, "Base", "Top").addConstructor()), new ClassBuilder("Top").addTextMethod(PUB, "get", "unrelated"),
                new ClassBuilder(49, 0, PUB, "T", "Base").addConstructor().addStaticMethod(RUN, create("T") + "invokespecial Top.get()Ljava/lang/Object; areturn"))));
        for (int frameType : new int[] {128, 250}) {
            show("version 50 with frame type " + frameType, () -> {
                Loader loader = new Loader(new ClassBuilder(50, 0, PUB, "T", OBJ).addStaticMethod(RUN, "goto end end: frame - - ldc 'linked areturn"));
                // The table's one entry is the last before the count of the class's attributes: tag, offset and two counts.
                byte[] bytes = loader.classes.get("T");
                bytes[bytes.length - 9] = (byte) frameType;
                return run(loader);
            });
        }
        showWithMessages("unassigned inner flags", () -> {
            ClassBuilder builder = new ClassBuilder("T");
            builder.visitInnerClass("T", null, "T", 0x09C9);
            return builder.load().getModifiers();
        });
    }

    static void checkRecordedFailures() throws Throwable {
        Class<?> failing = new ClassBuilder("T").addStaticMethod(RUN, "ldc #Absent areturn").load();
        Class<?> broken = new ClassBuilder("Broken").addStaticMethod("<clinit>()V", "aconst_null athrow").addTextMethod(PS, "run", "x").load();
        for (Class<?> target : new Class<?>[] {failing, broken}) {
            WeakReference<ClassLoader> caller = failFromTemporaryLoader(target);
            showWithMessages("again", () -> call(target, "run"));
            if (target == failing) show("caller's loader is collected", () -> collectUntil(() -> caller.get() == null));
        }
        show("suppressed exceptions are not shared", () -> {
            int count = 0;
            for (int attempt = 0; attempt < 3; attempt++) {
                try {
                    call(failing, "run");
                } catch (NoClassDefFoundError e) {
                    e.addSuppressed(new Exception());
                    count += e.getSuppressed().length;
                }
            }
            return count;
        });
        ClassBuilder builder = loadConstant(new ConstantDynamic("value", "LRefused;", new Handle(H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps",
                "nullConstant", "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;", false)));
        Loader refusing = new Loader(builder) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (name.equals("Refused")) throw new IllegalStateException(name);
                return super.findClass(name);
            }
        };
        for (int attempt = 0; attempt < 2; attempt++) showWithMessages("loader throws for a dynamic constant", () -> run(refusing));
    }

    static WeakReference<ClassLoader> failFromTemporaryLoader(Class<?> target) throws Throwable {
        Class<?> caller = new ClassBuilder(PUB, "Caller", OBJ).addStaticMethod("run(Ljava/lang/Runnable;)V", "aload 0 invokeinterface java/lang/Runnable.run()V return").load();
        call(caller, "run", (Runnable) () -> show("first failure", () -> call(target, "run")));
        return new WeakReference<>(caller.getClassLoader());
    }

    public static void main(String[] args) throws Throwable {
        checkHiddenClasses();
        checkLoaderResults();
        checkConstraints();
        checkAccessAndSelection();
        checkOldClasses();
        checkRecordedFailures();
    }
}
