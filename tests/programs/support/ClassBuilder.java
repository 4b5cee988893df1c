package support;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringTokenizer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * A class under construction. Code is white-space separated mnemonics and operands; "x:" is a label,
 * members are Owner.name(desc) or Owner.name:desc, and a leading ^ marks an interface owner.
 */
public class ClassBuilder extends ClassWriter {
    public static final int PUB = Opcodes.ACC_PUBLIC, PS = PUB | Opcodes.ACC_STATIC;
    public static final int ABS = PUB | Opcodes.ACC_ABSTRACT, ITF = ABS | Opcodes.ACC_INTERFACE;
    public static final String OBJ = "java/lang/Object";

    final String name, parent;
    public final List<Object> constants = new ArrayList<>();
    public ClassBuilder(String name) { this(PUB, name, OBJ); }
    public ClassBuilder(int access, String name, String parent, String... interfaces) { this(61, COMPUTE_FRAMES, access, name, parent, interfaces); }
    public ClassBuilder(int version, int compute, int access, String name, String parent, String... interfaces) {
        super(compute);
        this.name = name;
        this.parent = parent;
        visit(version, access, name, null, parent, interfaces);
    }
    @Override protected String getCommonSuperClass(String a, String b) { return OBJ; }
    public Class<?> load() throws Exception { return new Loader(this).loadClass(name.replace('/', '.')); }
    public ClassBuilder addField(int access, String field, String desc) { visitField(access, field, desc, null, null); return this; }
    public ClassBuilder addConstructor() { return addMethod(PUB, "<init>()V", "aload 0 invokespecial " + parent + ".<init>()V return"); }
    public ClassBuilder addTextMethod(int access, String method, String result) { return addMethod(access, method + "()Ljava/lang/Object;", "ldc '" + result + " areturn"); }
    public ClassBuilder addStaticMethod(String signature, String code) { return addMethod(PS, signature, code); }
    public String ldc(Object constant) { constants.add(constant); return " ldc @" + (constants.size() - 1) + " "; }
    public ClassBuilder addMethod(int access, String signature, String code) {
        int paren = signature.indexOf('(');
        MethodVisitor v = visitMethod(access, signature.substring(0, paren), signature.substring(paren), null, null);
        if (code != null) assemble(v, new StringTokenizer(code));
        v.visitEnd();
        return this;
    }
    private final Map<String, Label> labels = new HashMap<>();
    private Label label(String n) {
        if (!labels.containsKey(n)) labels.put(n, new Label());
        return labels.get(n);
    }
    private static int num(StringTokenizer in) { return Integer.parseInt(in.nextToken()); }
    private static final Map<String, Integer> OPCODES = new HashMap<>();
    private static int opcode(String word) {
        try {
            if (!OPCODES.containsKey(word)) OPCODES.put(word, Opcodes.class.getField(word.toUpperCase(Locale.ROOT)).getInt(null));
            return OPCODES.get(word);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(word);
        }
    }
    private Object constant(String t) {
        if (t.startsWith("'")) return t.substring(1);
        if (t.startsWith("#")) return Type.getObjectType(t.substring(1));
        if (t.startsWith("@")) return constants.get(Integer.parseInt(t.substring(1)));
        if (t.endsWith("L")) return Long.valueOf(t.substring(0, t.length() - 1));
        if (t.endsWith("f")) return Float.valueOf(t);
        if (t.endsWith("d")) return Double.valueOf(t);
        return Integer.valueOf(t);
    }
    private static Object[] frameTypes(String list) {
        if (list.equals("-")) return new Object[0];
        List<Object> types = new ArrayList<>();
        for (String t : list.split(",")) types.add(t.length() == 1 ? (Object) "TIFDJNU".indexOf(t) : t);
        return types.toArray();
    }
    private void assemble(MethodVisitor v, StringTokenizer in) {
        labels.clear();
        v.visitCode();
        int maxStack = 8, maxLocals = 8;
        while (in.hasMoreTokens()) {
            String w = in.nextToken();
            if (w.endsWith(":")) { v.visitLabel(label(w.substring(0, w.length() - 1))); continue; }
            switch (w) {
                case "max" -> { maxStack = num(in); maxLocals = num(in); }
                case "line" -> { Label here = new Label(); v.visitLabel(here); v.visitLineNumber(num(in), here); }
                case "ldc" -> v.visitLdcInsn(constant(in.nextToken()));
                case "iinc" -> v.visitIincInsn(num(in), num(in));
                case "multianewarray" -> v.visitMultiANewArrayInsn(in.nextToken(), num(in));
                case "frame" -> {
                    Object[] locals = frameTypes(in.nextToken()), stack = frameTypes(in.nextToken());
                    v.visitFrame(Opcodes.F_FULL, locals.length, locals, stack.length, stack);
                }
                case "try" -> {
                    Label from = label(in.nextToken()), to = label(in.nextToken()), handler = label(in.nextToken());
                    String type = in.nextToken();
                    v.visitTryCatchBlock(from, to, handler, type.equals("any") ? null : type);
                }
                case "tableswitch", "lookupswitch" -> { // default key=label,key=label,...
                    Label other = label(in.nextToken());
                    String list = in.nextToken();
                    String[] cases = list.equals("-") ? new String[0] : list.split(",");
                    int[] keys = new int[cases.length];
                    Label[] targets = new Label[cases.length];
                    for (int i = 0; i < cases.length; i++) {
                        keys[i] = Integer.parseInt(cases[i].split("=")[0]);
                        targets[i] = label(cases[i].split("=")[1]);
                    }
                    if (w.equals("lookupswitch")) v.visitLookupSwitchInsn(other, keys, targets);
                    else v.visitTableSwitchInsn(keys[0], keys[keys.length - 1], other, targets);
                }
                default -> instruction(v, opcode(w), in);
            }
        }
        v.visitMaxs(maxStack, maxLocals);
    }
    private void instruction(MethodVisitor v, int op, StringTokenizer in) {
        if (op == Opcodes.BIPUSH || op == Opcodes.SIPUSH || op == Opcodes.NEWARRAY) {
            v.visitIntInsn(op, num(in));
        } else if (op >= Opcodes.ILOAD && op <= Opcodes.ALOAD || op >= Opcodes.ISTORE && op <= Opcodes.ASTORE || op == Opcodes.RET) {
            v.visitVarInsn(op, num(in));
        } else if (op >= Opcodes.IFEQ && op <= Opcodes.JSR || op == Opcodes.IFNULL || op == Opcodes.IFNONNULL) {
            v.visitJumpInsn(op, label(in.nextToken()));
        } else if (op == Opcodes.NEW || op == Opcodes.ANEWARRAY || op == Opcodes.CHECKCAST || op == Opcodes.INSTANCEOF) {
            v.visitTypeInsn(op, in.nextToken());
        } else if (op >= Opcodes.GETSTATIC && op <= Opcodes.PUTFIELD) {
            String t = in.nextToken();
            int dot = t.indexOf('.'), colon = t.indexOf(':');
            v.visitFieldInsn(op, t.substring(0, dot), t.substring(dot + 1, colon), t.substring(colon + 1));
        } else if (op >= Opcodes.INVOKEVIRTUAL && op <= Opcodes.INVOKEINTERFACE) {
            String t = in.nextToken();
            int from = t.startsWith("^") ? 1 : 0, dot = t.indexOf('.'), paren = t.indexOf('(');
            v.visitMethodInsn(op, t.substring(from, dot), t.substring(dot + 1, paren), t.substring(paren), from == 1 || op == Opcodes.INVOKEINTERFACE);
        } else if (op == Opcodes.INVOKEDYNAMIC) { // name(desc) bootstrap-constant argument,argument,...
            String t = in.nextToken();
            Handle bootstrap = (Handle) constant(in.nextToken());
            List<Object> args = new ArrayList<>();
            for (String a : in.nextToken().split(",")) if (!a.equals("-")) args.add(constant(a));
            v.visitInvokeDynamicInsn(t.substring(0, t.indexOf('(')), t.substring(t.indexOf('(')), bootstrap, args.toArray());
        } else {
            v.visitInsn(op);
        }
    }
}
