import static support.ClassBuilder.ABS;
import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;

import support.ClassBuilder;
import support.Loader;

/**
 * Calls that select an abstract method throw instead of running anything.
 * OpenJDK 17's Zero VM aborts on these calls, so the reference is the standard HotSpot VM only.
 */
public class AbstractMethodCalls {
    public static void main(String[] args) throws Throwable {
        Loader l = new Loader(
            new ClassBuilder(ITF, "Job", OBJ).addMethod(ABS, "run()Ljava/lang/Object;", null),
            new ClassBuilder(ABS, "Task", OBJ, "Job").addConstructor().addMethod(ABS, "run()Ljava/lang/Object;", null),
            new ClassBuilder(PUB, "Done", "Task").addConstructor().addTextMethod(PUB, "run", "Done.run"),
            new ClassBuilder(PUB, "Missing", "Task").addConstructor(),
            new ClassBuilder(PUB, "AbstractAgain", "Done").addConstructor().addMethod(ABS, "run()Ljava/lang/Object;", null),
            new ClassBuilder(PUB, "DoneAgain", "AbstractAgain").addConstructor().addTextMethod(PUB, "run", "DoneAgain.run"),
            new ClassBuilder(PUB, "CallsSuper", "Task").addConstructor().addMethod(PUB, "run()Ljava/lang/Object;", "aload 0 invokespecial Task.run()Ljava/lang/Object; areturn"),
            new ClassBuilder("Caller")
                .addStaticMethod("virtual(LTask;)Ljava/lang/Object;", "aload 0 invokevirtual Task.run()Ljava/lang/Object; areturn")
                .addStaticMethod("itf(LJob;)Ljava/lang/Object;", "aload 0 invokeinterface Job.run()Ljava/lang/Object; areturn"));
        Class<?> caller = l.loadClass("Caller");
        for (String n : new String[] {"Done", "Missing", "AbstractAgain", "DoneAgain", "CallsSuper", "Done"}) {
            show(n + " by invokevirtual", () -> call(caller, "virtual", l.make(n)));
            show(n + " by invokeinterface", () -> call(caller, "itf", l.make(n)));
        }
    }
}
