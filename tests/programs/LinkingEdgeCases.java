import static org.objectweb.asm.Opcodes.*;
import static support.ClassBuilder.*;
import static support.Show.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Type;
import support.ClassBuilder;
import support.Loader;

/** Resolution, selection and reflection on classes that no compiler writes. */
public class LinkingEdgeCases {
    static final String RUN = "run()Ljava/lang/Object;", GET = "get()Ljava/lang/Object;";
    static final String BOX = " invokestatic java/lang/Integer.valueOf(I)Ljava/lang/Integer; areturn";
    static final String NEW_T = "new T dup invokespecial T.<init>()V ";

    static void check(String label, ClassBuilder... builders) {
        showWithMessages(label, () -> call(Class.forName("T", true, new Loader(builders)), "run"));
    }

    /** For errors whose messages name methods that HotSpot synthesizes. */
    static void checkWithoutMessage(String label, ClassBuilder... builders) {
        show(label, () -> call(Class.forName("T", true, new Loader(builders)), "run"));
    }

    static ClassBuilder createInterface(String name, String... parents) { return new ClassBuilder(ITF, name, OBJ, parents); }

    static void checkSelection() {
        for (int access : new int[] {PUB, ACC_PROTECTED, 0, ACC_PRIVATE, PS}) {
            check("interface call, flags " + access, createInterface("I").addTextMethod(PUB, "get", "default"),
                    new ClassBuilder(PUB, "T", OBJ, "I").addConstructor().addTextMethod(access, "get", "class").addStaticMethod(RUN, NEW_T + "invokeinterface I." + GET + " areturn"));
            check("virtual call, flags " + access, new ClassBuilder("Base").addConstructor().addTextMethod(PUB, "get", "base"),
                    new ClassBuilder(PUB, "T", "Base").addConstructor().addTextMethod(access, "get", "class").addStaticMethod(RUN, NEW_T + "invokevirtual Base." + GET + " areturn"));
            check("special call past flags " + access, new ClassBuilder("Top").addConstructor().addTextMethod(PUB, "get", "top"),
                    new ClassBuilder(PUB, "Base", "Top").addConstructor().addTextMethod(access, "get", "base"),
                    new ClassBuilder(PUB, "T", "Base").addConstructor().addStaticMethod(RUN, NEW_T + "invokespecial Top." + GET + " areturn"));
            check("default behind superclass's flags " + access, createInterface("I").addTextMethod(PUB, "get", "default"),
                    new ClassBuilder("Base").addConstructor().addTextMethod(access, "get", "base"),
                    new ClassBuilder(PUB, "T", "Base", "I").addConstructor().addStaticMethod(RUN, NEW_T + "invokeinterface I." + GET + " areturn"));
        }
        for (String call : new String[] {"invokevirtual T.", "invokeinterface I.", "invokespecial T.", "invokespecial ^I.", "invokestatic T."}) {
            String body = NEW_T + call + GET + " areturn";
            // HotSpot 17 throws AbstractMethodError for invokeinterface, contrary to JVMS 6.5.
            if (Runtime.version().feature() >= 25 || !call.startsWith("invokeinterface")) {
                checkWithoutMessage("two defaults, " + call, createInterface("I").addTextMethod(PUB, "get", "i"),
                        createInterface("J").addTextMethod(PUB, "get", "j"), new ClassBuilder(PUB, "T", OBJ, "I", "J").addConstructor().addStaticMethod(RUN, body));
            }
            check("abstract and default, " + call, createInterface("I").addMethod(ABS, GET, null), createInterface("J").addTextMethod(PUB, "get", "j"),
                    new ClassBuilder(PUB, "T", OBJ, "I", "J").addConstructor().addStaticMethod(RUN, body));
            checkWithoutMessage("abstract again, " + call, createInterface("J").addTextMethod(PUB, "get", "j"), createInterface("I", "J").addMethod(ABS, GET, null),
                    new ClassBuilder(PUB, "T", OBJ, "I").addConstructor().addStaticMethod(RUN, body));
            check("static in interface, " + call, createInterface("I").addTextMethod(PS, "get", "i"), new ClassBuilder(PUB, "T", OBJ, "I").addConstructor().addStaticMethod(RUN, body));
            check("null receiver, abstract, " + call, createInterface("I").addMethod(ABS, GET, null),
                    new ClassBuilder(PUB, "T", OBJ, "I").addStaticMethod(RUN, "aconst_null " + call + GET + " areturn"));
        }
        for (String method : new String[] {"toString()Ljava/lang/String;", "clone()Ljava/lang/Object;"}) {
            check("Object's method through an interface, " + method, createInterface("I"),
                    new ClassBuilder("T").addStaticMethod(RUN, "ldc 'text invokeinterface I." + method + " areturn"));
        }
        check("protected toString through an interface", createInterface("I"), new ClassBuilder(PUB, "T", OBJ, "I").addConstructor()
                .addMethod(ACC_PROTECTED, "toString()Ljava/lang/String;", "ldc 'own areturn")
                .addStaticMethod(RUN, NEW_T + "invokeinterface I.toString()Ljava/lang/String; areturn"));
        check("array finalize", new ClassBuilder("T").addStaticMethod(RUN, "aconst_null checkcast [I invokevirtual [I.finalize()V aconst_null areturn"));
        check("static call on an array", new ClassBuilder("T").addStaticMethod(RUN, "invokestatic [I.hashCode()I" + BOX));
        check("static field of an array", new ClassBuilder("T").addStaticMethod(RUN, "getstatic [I.length:I" + BOX));
        check("new Class", new ClassBuilder("T").addStaticMethod(RUN, "new java/lang/Class pop ldc 'allocated areturn"));
        checkWithoutMessage("invokeBasic", new ClassBuilder("T").addStaticMethod(RUN, "aconst_null invokevirtual java/lang/invoke/MethodHandle.invokeBasic()Ljava/lang/Object; areturn"));
    }

    static void checkNarrowing() {
        for (String type : "Z B C S".split(" ")) {
            check("return " + type, new ClassBuilder("T").addStaticMethod("get()" + type, "ldc 98690 ireturn").addStaticMethod(RUN, "invokestatic T.get()" + type + BOX));
            check("static field " + type, new ClassBuilder("T").addField(PS, "x", type).addStaticMethod(RUN, "ldc 98690 putstatic T.x:" + type + " getstatic T.x:" + type + BOX));
            ClassBuilder constant = new ClassBuilder("T");
            constant.visitField(PS, "x", type, null, 98690);
            check("constant value " + type, constant.addStaticMethod(RUN, "getstatic T.x:" + type + BOX));
        }
    }

    static void checkConstants() {
        for (Object constant : new Object[] {Type.getMethodType("(" + "J".repeat(128) + ")V"), Type.getMethodType("(Ljava/lang/AbstractStringBuilder;)V"),
                Type.getMethodType("([Ljava/lang/Absent;)V"), Type.getObjectType("[[Ljava/lang/AbstractStringBuilder;"),
                new Handle(H_NEWINVOKESPECIAL, "java/lang/Number", "<init>", "()V", false),
                new Handle(H_NEWINVOKESPECIAL, "java/lang/Integer", "<init>", "()V", false),
                new Handle(H_PUTSTATIC, "java/lang/Integer", "MAX_VALUE", "I", false),
                new Handle(H_INVOKEVIRTUAL, "[I", "clone", "()Ljava/lang/Object;", false),
                new Handle(H_INVOKEVIRTUAL, OBJ, "clone", "()Ljava/lang/Object;", false),
                new Handle(H_INVOKESPECIAL, "java/lang/String", "length", "()I", false),
                new Handle(H_INVOKESTATIC, "java/lang/String", "length", "()I", false),
                new Handle(H_INVOKEINTERFACE, "java/lang/Runnable", "hashCode", "()I", true)}) {
            ClassBuilder builder = new ClassBuilder("T");
            check("ldc " + constant.toString().replace("JJ", ""), builder.addStaticMethod(RUN, builder.ldc(constant) + "areturn"));
        }
    }

    static void checkReflection() {
        for (String name : new String[] {"", "[", "[V", "[Lint;", "[L;", "int", "[Ljava.lang.String", "[Ljava/lang/String;", "java.lang.String;",
                "Ljava.lang.String;", ".a", "a..b", "[".repeat(256) + "I", "a".repeat(70_000)}) {
            show("forName " + name.substring(0, Math.min(name.length(), 20)), () -> Class.forName(name));
        }
        showWithMessages("negative length of void", () -> Array.newInstance(void.class, -1));
        showWithMessages("negative length past 255 dimensions", () -> Array.newInstance(Array.newInstance(int.class, new int[255]).getClass(), -1));
        showWithMessages("negative inner length of void", () -> Array.newInstance(void.class, 1, -1));
        showWithMessages("null element, bad index", () -> { Array.set(new int[1], 2, null); return null; });
        showWithMessages("wrong element, bad index", () -> { Array.set(new int[1], 2, ""); return null; });
        showWithMessages("setInt on objects", () -> { Array.setInt(new Object[1], 0, 1); return null; });
        showWithMessages("setInt on objects, bad index", () -> { Array.setInt(new Object[1], 2, 1); return null; });
        showWithMessages("inner class of another loader", () -> {
            ClassBuilder outer = new ClassBuilder("Outer"), inner = new ClassBuilder("Outer$Inner");
            for (ClassBuilder builder : new ClassBuilder[] {outer, inner}) builder.visitInnerClass("Outer$Inner", "Outer", "Inner", PS);
            return new Loader(new Loader(outer), inner).loadClass("Outer$Inner").getDeclaringClass();
        });
        showWithMessages("old interface as inner class", () -> {
            ClassBuilder builder = new ClassBuilder(49, 0, ITF, "T", OBJ);
            builder.visitInnerClass("T", null, "T", ACC_INTERFACE);
            return builder.load().getModifiers();
        });
        showWithMessages("hidden class with a method of its own type", () -> {
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(new ClassBuilder("Unnamed").addStaticMethod("take(LUnnamed;)V", "return").toByteArray(), true).lookupClass();
            return hidden.getDeclaredMethods();
        });
        show("hidden class in the type of a lookup", () -> {
            MethodHandles.Lookup lookup = MethodHandles.lookup().defineHiddenClass(new ClassBuilder("Unnamed").addStaticMethod("take(LUnnamed;)V", "return").toByteArray(), true);
            return lookup.findStatic(lookup.lookupClass(), "take", MethodType.methodType(void.class, lookup.lookupClass()));
        });
    }

    /** More members than the VM searches linearly, and a definition that fails repeatedly before it succeeds. */
    static void checkLargeAndRetriedClasses() {
        ClassBuilder large = new ClassBuilder("T");
        for (int index = 0; index < 600; index++) large.addField(PS, "m" + index, "I").addStaticMethod("m" + index + "()I", "ldc " + index + " ireturn");
        check("large class", large.addStaticMethod(RUN, "invokestatic T.m599()I putstatic T.m7:I getstatic T.m7:I getstatic T.m8:I iadd" + BOX));
        Loader loader = new Loader(new ClassBuilder(PUB, "T", "java/lang/String"));
        for (int attempt = 0; attempt < 3; attempt++) {
            showWithMessages("final superclass", () -> loader.loadClass("T"));
            System.gc();
        }
        loader.classes.put("T", new ClassBuilder("T").addTextMethod(PS, "run", "defined").toByteArray());
        showWithMessages("corrected", () -> call(loader.loadClass("T"), "run"));
    }

    public static void main(String[] args) {
        checkSelection();
        checkNarrowing();
        checkConstants();
        checkReflection();
        checkLargeAndRetriedClasses();
    }
}
