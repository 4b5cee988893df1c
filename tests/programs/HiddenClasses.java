import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.getTrace;
import static support.Show.list;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.List;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;

/** Hidden classes cannot be resolved by name, may join a nest, and are omitted from stack traces. */
public class HiddenClasses {
    private static String secret() { return "secret"; }

    static ClassBuilder buildTemplate() {
        return new ClassBuilder(PUB, "Ghost", OBJ, "java/lang/Runnable").addConstructor().addField(PUB | Opcodes.ACC_FINAL, "fixed", "I")
            .addMethod(PUB, "run()V", "aconst_null athrow")
            .addStaticMethod("self()Ljava/lang/Object;", "new Ghost dup invokespecial Ghost.<init>()V checkcast Ghost areturn")
            .addStaticMethod("peek()Ljava/lang/Object;", "invokestatic HiddenClasses.secret()Ljava/lang/String; areturn")
            .addStaticMethod("<clinit>()V", "getstatic java/lang/System.out:Ljava/io/PrintStream; ldc 'initialized invokevirtual java/io/PrintStream.println(Ljava/lang/Object;)V return");
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        byte[] bytes = buildTemplate().toByteArray();
        Class<?> alone = lookup.defineHiddenClass(bytes, false).lookupClass();
        System.out.println("defined");
        Class<?> mate = lookup.defineHiddenClass(bytes, true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        show("queries", () -> list(alone.isHidden(), alone.getName().startsWith("Ghost/"), alone.getName().equals(mate.getName()), alone.getCanonicalName(),
            alone.isAnonymousClass(), alone.arrayType().isHidden(), alone.arrayType().getName().startsWith("[LGhost/"), alone.descriptorString().startsWith("LGhost."),
            alone.getClassLoader().getName(), alone.describeConstable()));
        show("nests", () -> list(alone.getNestHost() == alone, mate.getNestHost(), mate.isNestmateOf(HiddenClasses.class), HiddenClasses.class.getNestMembers()));
        show("by its name", () -> Class.forName(alone.getName()));
        show("by the name in its file", () -> Class.forName("Ghost"));
        show("refers to itself", () -> call(alone, "self").getClass() == alone);
        show("nestmate", () -> call(mate, "peek"));
        show("outsider", () -> call(alone, "peek"));
        Runnable ghost = (Runnable) call(mate, "self");
        System.out.println(getTrace(() -> ghost.run()));
        show("final stays final", () -> {
            Field field = mate.getField("fixed");
            field.setAccessible(true);
            field.setInt(ghost, 1);
            return field.get(ghost);
        });
        show("class data", () -> MethodHandles.classData(lookup.defineHiddenClassWithClassData(bytes, List.of(1, 2), true), "_", List.class));
        show("other package", () -> lookup.defineHiddenClass(new ClassBuilder("p/Ghost").toByteArray(), true));
        show("ordinary definition", () -> list(lookup.defineClass(bytes), Class.forName("Ghost").isHidden()));
        show("defined twice", () -> lookup.defineClass(bytes));
    }
}
