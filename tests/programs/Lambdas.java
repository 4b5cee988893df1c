import static java.lang.invoke.MethodType.methodType;
import static support.Show.call;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.CallSite;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import support.ClassBuilder;

/** Captures, adaptation of arguments and results, markers, bridges and serializable lambdas. */
public class Lambdas {
    interface Marker {}
    interface General<T> { T apply(T value); }
    interface Special { String apply(String value); }
    interface Both extends General<String>, Special {}
    interface Widens { double apply(byte b, Character c, Integer i); }
    interface Greeter { private String name() { return "greeter"; } default Supplier<String> lazy() { return () -> name() + "!"; } }
    static class Base { protected String who() { return "base"; } }
    static class Sub extends Base {
        @Override protected String who() { return "sub"; }
        List<Supplier<String>> all() { return List.of(this::who, super::who, () -> super.who() + who()); }
    }
    static class Lazy { static { System.out.println("  Lazy initialized"); } static int get() { return 1; } }

    static long sum(long a, int b, float c) { return a + b + (long) c; }
    static <T> T same(T value) { return value; }
    static Runnable createStatelessLambda() { return () -> {}; }
    static IntSupplier createCapturingLambda(int n) { return () -> n; }
    static Supplier<Object> captureAllTypes(boolean z, byte b, char c, short s, int i, long j, float f, double d, int[] a) { return () -> list(z, b, c, s, i, j, f, d, a); }

    static Object copy(Object value) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(value); }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Throwable {
        show("captures", () -> captureAllTypes(true, (byte) -1, 'c', (short) -2, 3, 1L << 40, 0.5f, -0.0, new int[] {9}).get());
        show("identity", () -> list(createStatelessLambda() == createStatelessLambda(), createCapturingLambda(1) == createCapturingLambda(1), createCapturingLambda(1).getClass() == createCapturingLambda(2).getClass()));
        Class<?> type = createCapturingLambda(0).getClass();
        show("class", () -> list(type.isHidden(), type.isSynthetic(), type.getModifiers(), type.getName().startsWith("Lambdas$$Lambda"), type.getNestHost(),
            type.getInterfaces(), type.getSuperclass(), type.getClassLoader().getName(), type.getDeclaredFields().length, type.getDeclaredMethods().length));
        show("by reflection", () -> IntSupplier.class.getMethod("getAsInt").invoke(createCapturingLambda(5)));
        show("widening", () -> ((Widens) Lambdas::sum).apply((byte) -1, 'a', 16_777_217));
        show("boxing", () -> list(((Function<String, Object>) String::length).apply("four"), ((IntFunction<Object>) Lambdas::same).apply(7), ((LongUnaryOperator) Lambdas::same).applyAsLong(-1)));
        show("unboxing null", () -> ((Function<Integer, Integer>) Math::abs).apply(null));
        show("null result", () -> ((ToIntFunction<Integer>) Lambdas::same).applyAsInt(null));
        showWithMessages("polluted", () -> ((Function) (Function<String, String>) s -> s).apply(1));
        showCompletion("dropped result", () -> ((LongConsumer) Math::abs).accept(1));
        show("constructors", () -> list(((Function<String, StringBuilder>) StringBuilder::new).apply("new"), ((IntFunction<long[]>) long[]::new).apply(2)));
        show("variable arity", () -> ((BiFunction<String, String, List<String>>) Arrays::asList).apply("a", "b"));
        show("receivers", () -> new Sub().all().stream().map(Supplier::get).toList() + new Greeter() {}.lazy().get());
        show("Object's method on an interface", () -> ((Function<List<Integer>, String>) List::toString).apply(List.of(1)));
        show("null receiver", () -> { String none = null; return (IntSupplier) none::length; });
        IntSupplier lazy = Lazy::get;
        System.out.println("linked");
        show("initializes when called", lazy::getAsInt);
        Both both = s -> s + s;
        show("bridges", () -> ((General<String>) both).apply("g") + ((Special) both).apply("s"));
        show("marker", () -> ((Runnable & Marker) () -> {}).getClass().getInterfaces());
        long offset = 1L << 33;
        show("serializable", () -> ((LongUnaryOperator) copy((LongUnaryOperator & Serializable) x -> x + offset)).applyAsLong(1));
        show("serializable reference", () -> ((Comparator<String>) copy(Comparator.comparing((Function<String, Integer> & Serializable) String::length))).compare("a", "bc"));
        show("not serializable", () -> copy(createStatelessLambda()));
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle length = lookup.findVirtual(String.class, "length", methodType(int.class));
        show("called directly", () -> ((IntSupplier) LambdaMetafactory.metafactory(lookup, "getAsInt", methodType(IntSupplier.class, String.class),
            methodType(int.class), length, methodType(int.class)).getTarget().invoke("abc")).getAsInt());
        ClassBuilder bad = new ClassBuilder("Bad");
        String factory = bad.ldc(new Handle(Opcodes.H_INVOKESTATIC, "java/lang/invoke/LambdaMetafactory", "metafactory", methodType(CallSite.class, MethodHandles.Lookup.class,
            String.class, MethodType.class, MethodType.class, MethodHandle.class, MethodType.class).toMethodDescriptorString(), false)).substring(5);
        bad.ldc(Type.getMethodType("()V"));
        bad.ldc(new Handle(Opcodes.H_INVOKESTATIC, "java/lang/Math", "abs", "(I)I", false));
        show("mismatched site", () -> call(bad.addStaticMethod("run()Ljava/lang/Object;", "invokedynamic run()Ljava/lang/Runnable; " + factory + "@1,@2,@1 areturn").load(), "run"));
    }
}
