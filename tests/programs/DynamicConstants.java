import static support.ClassBuilder.PS;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Objects;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import support.ClassBuilder;

/** Dynamic constants and loadable handles: each is resolved once and converted to its type, and a failure is permanent. */
public class DynamicConstants {
    static final String HEAD = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;";
    static final Handle BOOTSTRAP = new Handle(Opcodes.H_INVOKESTATIC, "DynamicConstants", "bootstrap", HEAD + "[Ljava/lang/Object;)Ljava/lang/Object;", false);

    public static Object bootstrap(MethodHandles.Lookup lookup, String name, Class<?> type, Object... args) throws Exception {
        System.out.println("  bootstrap " + list(lookup.lookupClass(), name, type, args));
        return switch (name) {
            case "first" -> args[0];
            case "nothing" -> null;
            case "exception" -> throw new IOException("checked");
            case "error" -> throw new AssertionError("error");
            default -> List.of(args);
        };
    }

    static ConstantDynamic createConstant(String name, String descriptor, Object... args) { return new ConstantDynamic(name, descriptor, BOOTSTRAP, args); }

    static void load(String label, String descriptor, Object constant) throws Exception {
        ClassBuilder g = new ClassBuilder("Holder").addField(PS, "field", "I");
        String code = g.ldc(constant) + switch (descriptor) { case "J" -> "lreturn"; case "D" -> "dreturn"; case "F" -> "freturn"; case "I", "Z", "B" -> "ireturn"; default -> "areturn"; };
        Class<?> holder = g.addStaticMethod("one()" + descriptor, code).addStaticMethod("two()" + descriptor, code).load();
        show(label, () -> call(holder, "one"));
        show("  from another site", () -> Objects.equals(call(holder, "two"), call(holder, "one")));
    }

    static void load(ConstantDynamic constant) throws Exception { load(constant.getName(), constant.getDescriptor(), constant); }

    public static void main(String[] args) throws Exception {
        String object = "Ljava/lang/Object;";
        load(createConstant("first", "I", -7));
        load(createConstant("first", "J", 1L << 40));
        load(createConstant("first", "D", 3));
        load(createConstant("first", "F", 1.5f));
        load(createConstant("first", "B", 300));
        load(createConstant("first", "Ljava/lang/Integer;", "text"));
        load(createConstant("nothing", object));
        load(createConstant("nothing", "I"));
        load(createConstant("exception", object));
        load(createConstant("error", object));
        load(createConstant("arguments", object, 1, 2L, 3f, 4d, "five", Type.getType("[I"), Type.getMethodType("(J)V"), BOOTSTRAP, createConstant("first", "J", 6L)));
        load(createConstant("unresolvable", object, Type.getObjectType("Gone")));
        load(new ConstantDynamic("MAX_VALUE", "J", new Handle(Opcodes.H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps", "getStaticFinal", HEAD + ")" + object, false)));
        load(new ConstantDynamic("noBootstrap", object, new Handle(Opcodes.H_INVOKESTATIC, "DynamicConstants", "gone", HEAD + ")" + object, false)));
        load("method type", object, Type.getMethodType("(I[[Ljava/lang/String;)D"));
        load("type of a missing class", object, Type.getMethodType("(LGone;)V"));
        load("getter", object, new Handle(Opcodes.H_GETSTATIC, "Holder", "field", "I", false));
        load("getter of the wrong kind", object, new Handle(Opcodes.H_GETFIELD, "Holder", "field", "I", false));
        load("constructor", object, new Handle(Opcodes.H_NEWINVOKESPECIAL, "java/util/ArrayList", "<init>", "(I)V", false));
        load("interface method", object, new Handle(Opcodes.H_INVOKEINTERFACE, "java/util/List", "size", "()I", true));
        load("private method", object, new Handle(Opcodes.H_INVOKESPECIAL, "java/util/ArrayList", "grow", "()[Ljava/lang/Object;", false));
    }
}
