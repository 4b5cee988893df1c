import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PS;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;

import java.lang.reflect.Method;
import support.ClassBuilder;
import support.Loader;

/** Classes with nearly the most fields that a file can hold, thousands of methods, and very deep hierarchies. */
public class ClassLimits {
    static final String MAKE = "new Fields dup invokespecial Fields.<init>()V ";

    static Object checkManyFields() throws Throwable {
        // Fields may share a name if their types differ, which saves constant pool entries.
        ClassBuilder g = new ClassBuilder(49, 0, PUB, "Fields", OBJ).addConstructor();
        String[] types = {"Z", "B", "C", "S", "I", "F", "J", "D", "[I", "Ljava/lang/Object;"};
        for (int i = 0; i < 6500; i++) {
            String name = "f".concat(Integer.toString(i));
            for (String type : types) g.addField(PUB, name, type);
        }
        return call(g.addStaticMethod("run()J", MAKE + "astore 0 aload 0 ldc 5000000000L putfield Fields.f6499:J aload 0 iconst_m1 putfield Fields.f6499:B "
            + "aload 0 iconst_3 newarray 10 putfield Fields.f6499:[I invokestatic java/lang/System.gc()V aload 0 getfield Fields.f6499:J "
            + "aload 0 getfield Fields.f6499:[I arraylength aload 0 getfield Fields.f6499:B imul aload 0 getfield Fields.f0:I iadd i2l ladd lreturn").load(), "run");
    }

    /** Scalar replacement must not alias fields whose offsets differ by 64 KB. */
    static Object checkDistantFields() throws Throwable {
        ClassBuilder g = new ClassBuilder(49, 0, PUB, "Fields", OBJ).addConstructor();
        for (int i = 0; i < 8200; i++) g.addField(PUB, "f".concat(Integer.toString(i)), "J");
        Method run = g.addStaticMethod("run(J)J", MAKE + "astore 2 aload 2 lload 0 putfield Fields.f1:J aload 2 getfield Fields.f8193:J lreturn")
            .load().getMethod("run", long.class);
        long sum = 0;
        for (long i = 0; i < 3000; i++) sum += (Long) run.invoke(null, i);
        return sum;
    }

    static Object checkManyMethods() throws Throwable {
        ClassBuilder face = new ClassBuilder(ITF, "Face", OBJ), impl = new ClassBuilder(49, 0, PUB, "Impl", OBJ, "Face").addConstructor();
        for (int i = 0; i < 1500; i++) {
            face.addMethod(ABS, "m" + i + "()I", null);
            impl.addMethod(PUB, "m" + i + "()I", "sipush " + i + " ireturn");
        }
        ClassBuilder user = new ClassBuilder("User").addStaticMethod("run(Ljava/lang/Object;)I", "aload 0 invokeinterface Face.m1499()I aload 0 checkcast Impl invokevirtual Impl.m1000()I iadd ireturn");
        Loader loader = new Loader(face, impl, user);
        return call(loader.loadClass("User"), "run", loader.make("Impl"));
    }

    static Object checkDeepHierarchy(int depth) throws Throwable {
        Loader loader = new Loader((ClassLoader) null, new ClassBuilder("C0").addConstructor().addTextMethod(PUB, "who", "root"),
            new ClassBuilder("User").addStaticMethod("run(Ljava/lang/Object;)Ljava/lang/Object;", "aload 0 checkcast C1000 invokevirtual C1000.who()Ljava/lang/Object; areturn"));
        for (int i = 1; i <= depth; i++) {
            ClassBuilder g = new ClassBuilder(49, 0, PUB, "C" + i, "C" + (i - 1)).addConstructor();
            if (i == depth - 1) g.addTextMethod(PUB, "who", "deep");
            loader.classes.put("C" + i, g.toByteArray());
            loader.loadClass("C" + i);
        }
        Class<?> user = loader.loadClass("User");
        Object deepest = loader.make("C" + depth), middle = loader.make("C1000");
        return list(call(user, "run", deepest), call(user, "run", middle), middle.getClass().isInstance(deepest), deepest.getClass().isInstance(middle));
    }

    static Object checkDeepInterfaces(int depth) throws Throwable {
        Loader loader = new Loader(new ClassBuilder(ITF, "I0", OBJ).addTextMethod(PUB, "who", "default"), new ClassBuilder(PUB, "Impl", OBJ, "I" + depth).addConstructor());
        for (int i = 1; i <= depth; i++) {
            loader.classes.put("I" + i, new ClassBuilder(ITF, "I" + i, OBJ, "I" + (i - 1)).toByteArray());
            loader.loadClass("I" + i);
        }
        return loader.loadClass("I0").getMethod("who").invoke(loader.make("Impl"));
    }

    public static void main(String[] args) throws Exception {
        Thread roomy = new Thread(null, () -> {
            show("65,000 fields", () -> checkManyFields());
            show("distant fields", () -> checkDistantFields());
            show("1,500 methods", () -> checkManyMethods());
            show("2,000 superclasses", () -> checkDeepHierarchy(2000));
            show("200 superinterfaces", () -> checkDeepInterfaces(200));
            show("longest constant", () -> call(new ClassBuilder("Text").addTextMethod(PS, "run", "x".repeat(65_535)).load(), "run").hashCode());
        }, "roomy", 64 << 20);
        roomy.start();
        roomy.join();
    }
}
