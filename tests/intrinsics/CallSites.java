import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Function;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Generates direct calls. Reflection would bypass the intrinsics that replace a call instruction. */
final class CallSites implements Opcodes {
    private static int classCount;

    /** A function that calls `member` with an array of its operands: the receiver, if any, and the arguments. */
    @SuppressWarnings("unchecked")
    static Function<Object[], Object> generateCall(Executable member, Class<?>[] operandTypes) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        String[] interfaces = {"java/util/function/Function"};
        writer.visit(V17, ACC_PUBLIC, "Call" + classCount++, null, "java/lang/Object", interfaces);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);

        code = writer.visitMethod(ACC_PUBLIC, "apply", "(Ljava/lang/Object;)Ljava/lang/Object;", null, null);
        String owner = Type.getInternalName(member.getDeclaringClass());
        if (member instanceof Constructor) {
            code.visitTypeInsn(NEW, owner);
            code.visitInsn(DUP);
        }
        for (int index = 0; index < operandTypes.length; index++) emitOperand(code, index, operandTypes[index]);
        if (member instanceof Method method) {
            int opcode = Modifier.isStatic(method.getModifiers()) ? INVOKESTATIC : INVOKEVIRTUAL;
            code.visitMethodInsn(opcode, owner, method.getName(), Type.getMethodDescriptor(method), false);
            emitBoxing(code, method.getReturnType());
        } else {
            code.visitMethodInsn(INVOKESPECIAL, owner, "<init>", Type.getConstructorDescriptor((Constructor<?>) member), false);
        }
        code.visitInsn(ARETURN);
        code.visitMaxs(0, 0);
        return (Function<Object[], Object>) MethodHandles.lookup().defineClass(writer.toByteArray()).getConstructor().newInstance();
    }

    private static String getBoxedName(Class<?> type) {
        return Type.getInternalName(MethodType.methodType(type).wrap().returnType());
    }

    private static void emitOperand(MethodVisitor code, int index, Class<?> type) {
        code.visitVarInsn(ALOAD, 1);
        code.visitTypeInsn(CHECKCAST, "[Ljava/lang/Object;");
        code.visitIntInsn(BIPUSH, index);
        code.visitInsn(AALOAD);
        code.visitTypeInsn(CHECKCAST, getBoxedName(type));
        if (type.isPrimitive()) {
            code.visitMethodInsn(INVOKEVIRTUAL, getBoxedName(type), type + "Value", "()" + Type.getDescriptor(type), false);
        }
    }

    private static void emitBoxing(MethodVisitor code, Class<?> type) {
        if (type == void.class) {
            code.visitInsn(ACONST_NULL);
        } else if (type.isPrimitive()) {
            String box = getBoxedName(type);
            code.visitMethodInsn(INVOKESTATIC, box, "valueOf", "(" + Type.getDescriptor(type) + ")L" + box + ";", false);
        }
    }
}
