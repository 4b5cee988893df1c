import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PS;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;

import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;

/** The largest code, frames, argument lists, switches and handler tables that a class file can hold. */
public class MethodLimits {
    /** A class without stack maps, with the given frame size. */
    static Class<?> defineWithoutStackMaps(String signature, int stack, int locals, CharSequence code) throws Exception {
        return new ClassBuilder(49, 0, PUB, "Big", OBJ).addStaticMethod(signature, "max " + stack + " " + locals + " " + code).load();
    }

    static String repeat(int count, IntFunction<String> piece) {
        StringBuilder code = new StringBuilder();
        for (int i = 0; i < count; i++) code.append(piece.apply(i));
        return code.toString();
    }

    /** Defines a class with ASM's visitor API, which is faster than the text assembler for the longest methods. */
    static Class<?> defineWithVisitor(int stack, int locals, Consumer<MethodVisitor> body) throws Exception {
        ClassBuilder g = new ClassBuilder(49, 0, PUB, "Big", OBJ);
        MethodVisitor v = g.visitMethod(PS, "run", "(I)I", null, null);
        body.accept(v);
        v.visitInsn(Opcodes.IRETURN);
        v.visitMaxs(stack, locals);
        return g.load();
    }

    public static void main(String[] args) throws Throwable {
        show("65,535 bytes", () -> call(defineWithVisitor(2, 1, v -> {
            v.visitVarInsn(Opcodes.ILOAD, 0);
            for (int i = 0; i < 32_766; i++) { v.visitInsn(Opcodes.ICONST_3); v.visitInsn(i % 2 == 0 ? Opcodes.IMUL : Opcodes.IADD); }
            v.visitInsn(Opcodes.INEG);
        }), "run", 1));
        show("a loop of 32 KB", () -> call(defineWithVisitor(2, 2, v -> {
            Label top = new Label();
            v.visitInsn(Opcodes.ICONST_0);
            v.visitVarInsn(Opcodes.ISTORE, 1);
            v.visitLabel(top);
            for (int i = 0; i < 10_900; i++) v.visitIincInsn(1, i % 7);
            v.visitIincInsn(0, -1);
            v.visitVarInsn(Opcodes.ILOAD, 0);
            v.visitJumpInsn(Opcodes.IFGT, top);
            v.visitVarInsn(Opcodes.ILOAD, 1);
        }), "run", 3));
        show("a stack 20,000 deep", () -> call(defineWithVisitor(20_000, 1, v -> {
            for (int i = 0; i < 10_000; i++) { v.visitVarInsn(Opcodes.ILOAD, 0); v.visitInsn(Opcodes.ICONST_2); }
            v.visitIincInsn(0, 1);
            for (int i = 1; i < 20_000; i++) v.visitInsn(i % 3 == 0 ? Opcodes.IMUL : Opcodes.ISUB);
        }), "run", 5));
        show("10,000 live locals", () -> call(defineWithVisitor(2, 10_001, v -> {
            for (int i = 1; i <= 10_000; i++) { v.visitVarInsn(Opcodes.ILOAD, 0); v.visitVarInsn(Opcodes.ISTORE, i); }
            v.visitVarInsn(Opcodes.ILOAD, 0);
            for (int i = 1; i <= 10_000; i += 4) { v.visitVarInsn(Opcodes.ILOAD, i); v.visitInsn(Opcodes.IADD); }
        }), "run", 3));
        Class<?> table = defineWithVisitor(1, 1, v -> {
            Label[] targets = Stream.generate(Label::new).limit(7000).toArray(Label[]::new);
            Label other = new Label();
            v.visitVarInsn(Opcodes.ILOAD, 0);
            v.visitTableSwitchInsn(Integer.MAX_VALUE - 6999, Integer.MAX_VALUE, other, targets);
            for (int i = 0; i < targets.length; i++) { v.visitLabel(targets[i]); v.visitIntInsn(Opcodes.SIPUSH, i); v.visitInsn(Opcodes.IRETURN); }
            v.visitLabel(other);
            v.visitInsn(Opcodes.ICONST_M1);
        });
        for (int key : new int[] {Integer.MIN_VALUE, Integer.MAX_VALUE - 7000, Integer.MAX_VALUE - 6999, Integer.MAX_VALUE}) show("7,000 cases", () -> call(table, "run", key));

        // The frame is larger than a default stack may allow.
        Thread roomy = new Thread(null, () -> show("65,535 locals", () -> call(defineWithoutStackMaps("run(J)J", 4, 65_535,
            "lload 0 lstore 65533 iconst_1 istore 32768 iinc 32768 -30000 iconst_3 newarray 10 astore 65532 invokestatic java/lang/System.gc()V "
            + "lload 65533 iload 32768 aload 65532 arraylength imul i2l ladd lreturn"), "run", 1L << 40)), "roomy", 16 << 20);
        roomy.start();
        roomy.join();

        String ints = "(" + "I".repeat(255) + ")I", longs = "(" + "J".repeat(127) + ")J";
        Class<?> wide = new ClassBuilder("Wide").addConstructor()
            .addStaticMethod("ints" + ints, "iconst_0 " + repeat(255, i -> "iconst_3 imul iload " + i + " iadd ") + "ireturn")
            .addMethod(PUB, "longs" + longs, "lconst_0 " + repeat(127, i -> "lload " + (2 * i + 1) + " lsub lneg ") + "lreturn")
            .addStaticMethod("reversed" + ints, repeat(255, i -> "iload " + (254 - i) + " ") + "invokestatic Wide.ints" + ints + " ireturn")
            .addStaticMethod("virtual()J", "new Wide dup invokespecial Wide.<init>()V " + repeat(127, i -> "ldc " + i * i + "000000000L ") + "invokevirtual Wide.longs" + longs + " lreturn")
            .load();
        show("255 arguments", () -> list(call(wide, "reversed", IntStream.range(0, 255).boxed().toArray()), call(wide, "virtual")));
        show("256 arguments", () -> new ClassBuilder("Wider").addStaticMethod("run(" + "J".repeat(128) + ")V", "return").load());
        Class<?> handlers = defineWithoutStackMaps("run(I)I", 3, 1, repeat(500, i -> "try a" + i + " h" + i + " h" + i + " any ")
            + repeat(500, i -> "a" + i + ": iconst_1 iload 0 sipush " + i + " isub idiv pop goto n" + i + " h" + i + ": sipush " + i + " ireturn n" + i + ": ") + "iconst_m1 ireturn");
        show("500 handlers", () -> list(call(handlers, "run", 0), call(handlers, "run", 499), call(handlers, "run", 500)));
        show("255 dimensions", () -> call(defineWithoutStackMaps("run()Ljava/lang/Object;", 255, 0, "iconst_1 ".repeat(255) + "multianewarray " + "[".repeat(255) + "I 255 areturn"), "run").getClass().getName().length());
    }
}
