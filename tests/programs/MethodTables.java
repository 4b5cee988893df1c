import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;

import org.objectweb.asm.Opcodes;
import support.ClassBuilder;
import support.Loader;

/** Virtual and interface method tables, with IllegalAccessError and AbstractMethodError from stale classes. */
public class MethodTables {
    interface Reader { String read(); default String mode() { return "r"; } }
    interface Writer { String write(); }
    interface Both extends Reader, Writer { @Override default String mode() { return "rw"; } }
    abstract static class Partial implements Both { String copy() { return read() + ">" + write(); } }
    static class Plain { public String read() { return "Plain.read"; } }
    static class Adopted extends Plain implements Reader {}
    static class Disk extends Partial {
        public String write() { return "Disk.write"; }
        public String read() { return "Disk.read"; }
    }
    static class Cached extends Disk {
        @Override public String read() { return "Cached.read"; }
        @Override public String mode() { return "cached " + super.mode(); }
    }

    public static void main(String[] args) throws Throwable {
        for (Reader r : new Reader[] {new Adopted(), new Disk(), new Cached(), () -> "lambda.read"}) {
            show("read", () -> r.read() + " " + r.mode());
            show("  write", () -> ((Writer) r).write());
            show("  copy", () -> ((Partial) r).copy());
        }
        Loader l = new Loader(
            new ClassBuilder(ITF, "Job", OBJ).addMethod(ABS, "run()Ljava/lang/Object;", null),
            new ClassBuilder(ABS, "Task", OBJ, "Job").addConstructor().addMethod(ABS, "run()Ljava/lang/Object;", null),
            new ClassBuilder(PUB, "Done", "Task").addConstructor().addTextMethod(PUB, "run", "Done.run"),
            new ClassBuilder(PUB, "Inherits", "Done").addConstructor(),
            new ClassBuilder(PUB, "Overrides", "Done").addConstructor().addTextMethod(PUB, "run", "Overrides.run"),
            new ClassBuilder(PUB, "Missing", OBJ, "Job").addConstructor(),
            new ClassBuilder(PUB, "NotPublic", OBJ, "Job").addConstructor().addTextMethod(0, "run", "NotPublic.run"),
            new ClassBuilder("Stranger").addConstructor().addTextMethod(PUB, "run", "Stranger.run"),
            new ClassBuilder("other/Locked").addTextMethod(Opcodes.ACC_STATIC, "local", "x").addTextMethod(Opcodes.ACC_STATIC | Opcodes.ACC_PRIVATE, "own", "x"),
            new ClassBuilder("Caller")
                .addStaticMethod("virtual(Ljava/lang/Object;)Ljava/lang/Object;", "aload 0 checkcast Task invokevirtual Task.run()Ljava/lang/Object; areturn")
                .addStaticMethod("itf(Ljava/lang/Object;)Ljava/lang/Object;", "aload 0 invokeinterface Job.run()Ljava/lang/Object; areturn")
                .addStaticMethod("local()Ljava/lang/Object;", "invokestatic other/Locked.local()Ljava/lang/Object; areturn")
                .addStaticMethod("own()Ljava/lang/Object;", "invokestatic other/Locked.own()Ljava/lang/Object; areturn"));
        Class<?> caller = l.loadClass("Caller");
        for (String n : new String[] {"Done", "Inherits", "Overrides", "Missing", "NotPublic", "Stranger", "Done"}) {
            show(n + " by invokevirtual", () -> call(caller, "virtual", l.make(n)));
            show(n + " by invokeinterface", () -> call(caller, "itf", l.make(n)));
        }
        show("package-private from outside", () -> call(caller, "local"));
        show("private from outside", () -> call(caller, "own"));
    }
}
