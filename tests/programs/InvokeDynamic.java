import static support.Show.call;
import static support.Show.show;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;

/** invokedynamic: lambdas, string concatenation, and call sites linked by a custom bootstrap method. */
public class InvokeDynamic {
    static MutableCallSite last;
    static long plus(long a, int b) { return a + b; }
    static long times(long a, int b) { return a * b; }

    public static CallSite link(MethodHandles.Lookup caller, String name, MethodType type, String note, int n, double d) throws Exception {
        System.out.println("  linking " + caller.lookupClass().getName() + " " + name + type + " " + note + " " + n + " " + d);
        MethodHandle target = MethodHandles.lookup().findStatic(InvokeDynamic.class, name, type);
        return note.equals("mutable") ? last = new MutableCallSite(target) : new ConstantCallSite(target);
    }

    public static void main(String[] args) throws Throwable {
        long captured = 1L << 35;
        double half = 0.5;
        Thread t = new Thread(() -> System.out.println(Thread.currentThread().getName() + " sees " + captured + " and " + half), "greeter");
        t.start();
        t.join();
        Function<Integer, Function<Integer, Integer>> adder = a -> b -> a * 10 + b;
        show("nested lambdas", () -> adder.apply(4).apply(2));
        show("method references", () -> {
            Function<String, StringBuilder> make = StringBuilder::new;
            IntFunction<int[]> array = int[]::new;
            return make.andThen(StringBuilder::reverse).apply("stack") + " " + array.apply(3).length;
        });
        show("lambda class", () -> adder.getClass().isHidden() + " " + adder.getClass().isSynthetic());

        ClassBuilder g = new ClassBuilder("Sites");
        String desc = MethodType.methodType(CallSite.class, MethodHandles.Lookup.class, String.class, MethodType.class,
            String.class, int.class, double.class).toMethodDescriptorString();
        g.constants.add(new Handle(Opcodes.H_INVOKESTATIC, "InvokeDynamic", "link", desc, false));
        g.addStaticMethod("fixed(JI)J", "lload 0 iload 2 invokedynamic plus(JI)J @0 'constant,1,1.5d lreturn");
        g.addStaticMethod("twice(JI)J", "lload 0 iload 2 invokedynamic times(JI)J @0 'constant,2,2.5d iload 2 invokedynamic times(JI)J @0 'constant,2,2.5d lreturn");
        g.addStaticMethod("changing(JI)J", "lload 0 iload 2 invokedynamic plus(JI)J @0 'mutable,3,3.5d lreturn");
        g.addStaticMethod("broken(JI)J", "lload 0 iload 2 invokedynamic absent(JI)J @0 'constant,4,4.5d lreturn");
        Class<?> c = g.load();
        for (int round = 0; round < 2; round++) {
            for (String m : new String[] {"fixed", "twice", "changing", "broken"}) show(m, () -> call(c, m, 100L, 7));
            last.setTarget(MethodHandles.lookup().findStatic(InvokeDynamic.class, "times", last.type()));
        }
    }
}
