// Structured locking (JVMS 2.11.10) is enforced when a method throws or exits its caller's monitor, cold and hot, and
// irregular code whose monitors do balance runs.
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.objectweb.asm.*;

public class UnstructuredLocking extends ClassLoader implements Opcodes {
    static void test(String name, int access, boolean isHeldByCaller, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        writer.visit(V11, ACC_PUBLIC, "Test", null, "java/lang/Object", null);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC | access, "run", "(Ljava/lang/Object;I)V", null, null);
        body.accept(code);
        code.visitMaxs(0, 0);
        byte[] bytes = writer.toByteArray();
        Class<?> type = new UnstructuredLocking().defineClass(null, bytes, 0, bytes.length);
        Method run = type.getMethod("run", Object.class, int.class);
        Object lock = new Object();
        java.util.Set<String> outcomes = new java.util.TreeSet<>();
        for (int i = 0; i < 2_500; i++) {
            synchronized (isHeldByCaller ? lock : new Object()) {
                String outcome = "returned";
                try {
                    run.invoke(null, lock, i & 1);
                } catch (InvocationTargetException e) {
                    outcome = e.getCause().getClass().getName();
                }
                outcomes.add((i & 1) + ": " + outcome + ", held " + Thread.holdsLock(lock) + " " + Thread.holdsLock(type));
            }
        }
        System.out.println(name + " " + outcomes);
    }

    static void emitMonitor(MethodVisitor code, int opcode) {
        code.visitVarInsn(ALOAD, 0);
        code.visitInsn(opcode);
    }

    static void emitConditionalMonitor(MethodVisitor code, int opcode) {
        Label end = new Label();
        code.visitVarInsn(ILOAD, 1);
        code.visitJumpInsn(IFEQ, end);
        emitMonitor(code, opcode);
        code.visitLabel(end);
    }

    public static void main(String[] arguments) throws Exception {
        for (int access : new int[] {0, ACC_SYNCHRONIZED}) {
            test("throws while holding", access, false, code -> {
                emitMonitor(code, MONITORENTER);
                code.visitInsn(ICONST_1);
                code.visitVarInsn(ILOAD, 1);
                code.visitInsn(IDIV);
                emitMonitor(code, MONITOREXIT);
                code.visitInsn(RETURN);
            });
            test("exits another object", access, false, code -> {
                emitMonitor(code, MONITORENTER);
                code.visitInsn(ICONST_0);
                code.visitIntInsn(NEWARRAY, T_INT);
                code.visitInsn(MONITOREXIT);
                code.visitInsn(RETURN);
            });
            test("balances conditionally", access, false, code -> {
                emitConditionalMonitor(code, MONITORENTER);
                emitConditionalMonitor(code, MONITOREXIT);
                code.visitInsn(RETURN);
            });
            test("enters again", access, true, code -> {
                emitConditionalMonitor(code, MONITORENTER);
                code.visitInsn(RETURN);
            });
        }
        test("exits its caller's", 0, true, code -> {
            emitConditionalMonitor(code, MONITOREXIT);
            code.visitInsn(RETURN);
        });
    }
}
