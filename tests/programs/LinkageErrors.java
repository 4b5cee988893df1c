import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PS;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;
import static support.Show.showWithMessages;

import org.objectweb.asm.Opcodes;
import support.ClassBuilder;
import support.Loader;

/** The errors of resolution, with their messages. They are lazy, and repeat at each execution. */
public class LinkageErrors {
    static final int PRIVATE = Opcodes.ACC_PRIVATE, STATIC = Opcodes.ACC_STATIC, FINAL = Opcodes.ACC_FINAL;
    static final String NEW_LIB = "new p/Lib dup invokespecial p/Lib.<init>()V ";

    static Loader library(ClassBuilder... more) {
        Loader base = new Loader("library", null,
            new ClassBuilder("p/Lib").addConstructor().addField(PUB, "plain", "I").addField(PS, "shared", "I").addField(PRIVATE | STATIC, "secret", "I")
                .addField(PS | FINAL, "fixed", "I").addField(PUB | FINAL, "own", "I").addField(Opcodes.ACC_PROTECTED | STATIC, "family", "I")
                .addMethod(PUB, "virtual()V", "return").addStaticMethod("utility()V", "return").addMethod(PRIVATE | STATIC, "hidden()V", "return")
                .addMethod(STATIC, "local()V", "return").addMethod(PUB | FINAL, "last()V", "return").addMethod(PS | Opcodes.ACC_NATIVE, "absent(I[J)V", null),
            new ClassBuilder(ITF, "p/Face", OBJ).addMethod(ABS, "run()V", null),
            new ClassBuilder(ITF, "p/Left", OBJ).addMethod(PUB, "run()V", "return"),
            new ClassBuilder(ITF, "p/Right", OBJ).addMethod(PUB, "run()V", "return"),
            new ClassBuilder(PUB, "p/Both", OBJ, "p/Left", "p/Right").addConstructor(),
            new ClassBuilder(PUB, "p/Lazy", OBJ, "p/Face").addConstructor(),
            new ClassBuilder(PUB, "p/Shy", OBJ, "p/Face").addConstructor().addMethod(0, "run()V", "return"),
            new ClassBuilder(ABS, "p/Abstract", OBJ),
            new ClassBuilder(PUB | FINAL, "p/Final", OBJ),
            new ClassBuilder(0, "p/Internal", OBJ));
        return new Loader("client", base, more);
    }

    static void run(String label, String code) throws Exception {
        Class<?> client = library(new ClassBuilder("Client").addStaticMethod("run(Z)V", "iload 0 ifeq skip " + code + " skip: return")).loadClass("Client");
        show(label + ", not reached", () -> call(client, "run", false));
        showWithMessages(label, () -> call(client, "run", true));
        show(label + ", again", () -> call(client, "run", true));
    }

    static void define(String label, ClassBuilder... classes) {
        showWithMessages(label, () -> library(classes).loadClass("Client"));
    }

    public static void main(String[] args) throws Exception {
        run("missing class", "new p/Gone pop");
        run("missing element class", "iconst_0 anewarray [Lp/Gone; pop");
        run("null cast to a missing class", "aconst_null checkcast p/Gone instanceof p/Gone pop");
        run("missing field", "getstatic p/Lib.gone:I pop");
        run("field of another type", "getstatic p/Lib.shared:J pop2");
        run("missing method", "iconst_0 aconst_null invokestatic p/Lib.gone(I[Ljava/lang/String;)J pop2");
        run("missing constructor", "new p/Lib iconst_0 invokespecial p/Lib.<init>(I)V");
        run("resolution before null check", "aconst_null getfield p/Lib.gone:I pop");
        run("getstatic of an instance field", "getstatic p/Lib.plain:I pop");
        run("getfield of a static", NEW_LIB + "getfield p/Lib.shared:I pop");
        run("invokestatic of an instance method", "invokestatic p/Lib.virtual()V");
        run("invokevirtual of a static", NEW_LIB + "invokevirtual p/Lib.utility()V");
        run("invokevirtual on an interface", "aconst_null invokevirtual p/Face.run()V");
        run("invokeinterface on a class", NEW_LIB + "invokeinterface p/Lib.virtual()V");
        run("interface not implemented", NEW_LIB + "invokeinterface p/Face.run()V");
        run("method not implemented", "new p/Lazy dup invokespecial p/Lazy.<init>()V invokeinterface p/Face.run()V");
        run("implementation not public", "new p/Shy dup invokespecial p/Shy.<init>()V invokeinterface p/Face.run()V");
        run("conflicting defaults", "new p/Both dup invokespecial p/Both.<init>()V invokevirtual p/Both.run()V");
        run("private field", "getstatic p/Lib.secret:I pop");
        run("protected field", "getstatic p/Lib.family:I pop");
        run("private method", "invokestatic p/Lib.hidden()V");
        run("package method", "invokestatic p/Lib.local()V");
        run("package class", "ldc #p/Internal pop");
        run("final static", "iconst_0 putstatic p/Lib.fixed:I");
        run("final field", NEW_LIB + "iconst_0 putfield p/Lib.own:I");
        run("new abstract", "new p/Abstract pop");
        run("new interface", "new p/Face pop");
        run("native without a library", "iconst_0 aconst_null invokestatic p/Lib.absent(I[J)V");
        define("missing superclass", new ClassBuilder(PUB, "Client", "p/Gone"));
        define("interface as superclass", new ClassBuilder(PUB, "Client", "p/Face"));
        define("class as interface", new ClassBuilder(PUB, "Client", OBJ, "p/Lib"));
        define("final superclass", new ClassBuilder(PUB, "Client", "p/Final"));
        define("inaccessible superclass", new ClassBuilder(PUB, "Client", "p/Internal"));
        define("final method overridden", new ClassBuilder(PUB, "Client", "p/Lib").addMethod(PUB, "last()V", "return"));
        define("circle", new ClassBuilder(PUB, "Client", "Other"), new ClassBuilder(PUB, "Other", "Client"));

        ClassBuilder sealed = new ClassBuilder("Sealed");
        sealed.visitPermittedSubclass("Other");
        define("not permitted", sealed, new ClassBuilder(PUB, "Client", "Sealed"));

        Loader late = library(new ClassBuilder("Client").addStaticMethod("run()Ljava/lang/Object;", "ldc #Late areturn"));
        show("before the class exists", () -> call(late.loadClass("Client"), "run"));
        late.classes.put("Late", new ClassBuilder("Late").toByteArray());
        show("the failure sticks", () -> call(late.loadClass("Client"), "run"));
        show("though it loads", () -> late.loadClass("Late"));
    }
}
