import java.io.UnsupportedEncodingException;
import java.lang.reflect.Array;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * Calls the public methods that have intrinsics, or that lead to them, with seeded operands. Prints a digest for each
 * method of its results and their identity, its exceptions, and its effects on the operands.
 */
public class IntrinsicProperties {
    static final long SEED = Long.getLong("seed", 0);
    static final int CALL_COUNT = Integer.getInteger("calls", 150);

    /** Replaces operands for which their type alone gives no useful values. */
    interface Adjustment {
        void adjustOperands(Inputs inputs, Executable member, Class<?>[] types, Object[] operands) throws Exception;
    }

    interface Generator {
        Object generateValue(Inputs inputs) throws Exception;
    }

    static final Adjustment UNCHANGED = (inputs, member, types, operands) -> {};

    /** Uses `generator` for all operands of `type`. */
    static Adjustment replaceAll(Class<?> type, Generator generator) {
        return (inputs, member, types, operands) -> {
            for (int index = 0; index < types.length; index++) if (types[index] == type) operands[index] = generator.generateValue(inputs);
        };
    }

    static void checkMember(Executable member, Adjustment adjustment) throws Exception {
        boolean hasReceiver = member instanceof Method && !Modifier.isStatic(member.getModifiers());
        List<Class<?>> typeList = new ArrayList<>(List.of(member.getParameterTypes()));
        if (hasReceiver) typeList.add(0, member.getDeclaringClass());
        Class<?>[] types = typeList.toArray(new Class<?>[0]);
        Function<Object[], Object> call = CallSites.generateCall(member, types);
        boolean returnsObject = !(member instanceof Method method && method.getReturnType().isPrimitive());
        Inputs inputs = new Inputs(SEED + member.toString().hashCode());
        Transcript transcript = new Transcript(member.toString());
        boolean hasReturned = false;
        for (int count = 0; count < CALL_COUNT || !hasReturned; count++) {
            if (count > CALL_COUNT + 2000) throw new AssertionError("no operands are valid for " + member);
            Object[] operands = new Object[types.length];
            for (int index = 0; index < types.length; index++) operands[index] = inputs.generateValue(types[index]);
            adjustment.adjustOperands(inputs, member, types, operands);
            try {
                Object result = call.apply(operands);
                hasReturned = true;
                transcript.addValue(result);
                if (returnsObject) for (Object operand : operands) transcript.addValue(result == operand);
                // Only a shared constant or an operand is returned twice.
                boolean isPure = member.getDeclaringClass() != ByteBuffer.class && (result instanceof String || result instanceof BigInteger);
                if (isPure) transcript.addValue(result == call.apply(operands));
            } catch (Exception | OutOfMemoryError exception) {
                transcript.addValue(exception);
            }
            for (Object operand : operands) if (operand != Scenarios.UNSAFE) transcript.addValue(operand);
        }
        transcript.printDigest();
    }

    /** Checks the public members of `type` whose names match `pattern`. A constructor's name is that of its class. */
    static void checkClass(Class<?> type, String pattern, Adjustment adjustment) throws Exception {
        List<Executable> members = new ArrayList<>(List.of(type.getDeclaredMethods()));
        members.addAll(List.of(type.getConstructors()));
        members.removeIf(member -> !Modifier.isPublic(member.getModifiers()) || !member.getName().matches(pattern));
        // The overloads that take the name of a charset call the others, and a random name is slow to reject.
        members.removeIf(member -> List.of(member.getExceptionTypes()).contains(UnsupportedEncodingException.class));
        members.removeIf(member -> List.of(member.getParameterTypes()).contains(Comparator.class));
        // The overloads of Unsafe that take only an address call the others.
        members.removeIf(member -> type.isInstance(Scenarios.UNSAFE) && type != Object.class && member.getParameterCount() > 0 && member.getParameterTypes()[0] != Object.class);
        if (members.isEmpty()) throw new AssertionError("no member of " + type + " matches " + pattern);
        members.sort(Comparator.comparing(Executable::toString));
        for (Executable member : members) checkMember(member, adjustment);
    }

    static void checkText() throws Exception {
        checkClass(String.class, "java.lang.String|length|charAt|codePointAt|hashCode|getChars|getBytes|to.*Case|toCharArray|trim|sub.*|repeat|join|valueOf|concat", UNCHANGED);
        checkClass(String.class, "equals.*|compareTo|.*sWith|regionMatches|indexOf|lastIndexOf|contains|replace|split", (inputs, member, types, operands) -> {
            if (member.getName().endsWith("ndexOf") && types[1] == int.class) operands[1] = inputs.generateCodePoint();
            if (!(operands[0] instanceof String text) || inputs.isOneIn(3)) return;
            int end = inputs.isOneIn(2) ? text.length() : inputs.random.nextInt(text.length() + 1);
            String part = text.substring(inputs.isOneIn(2) ? 0 : Math.max(0, end - 1 - inputs.random.nextInt(3)), end);
            for (int index = 1; index < types.length; index++) {
                if (types[index].isInstance(part)) {
                    operands[index] = new String(inputs.isOneIn(4) ? part.toUpperCase(java.util.Locale.ROOT) : part);
                    if (inputs.isOneIn(2)) break;
                }
            }
        });
        checkClass(StringBuilder.class, "append|charAt|getChars|indexOf|substring|reverse|toString", UNCHANGED);
        checkClass(StringBuffer.class, "append|charAt|getChars|indexOf|substring|reverse|toString", UNCHANGED);
        checkClass(Character.class, "codePointAt", UNCHANGED);
        checkClass(Character.class, "is(Letter.*|Alphabetic|Digit|.*erCase|Whitespace|JavaIdentifier.*)|to.*erCase", replaceAll(int.class, Inputs::generateCodePoint));
    }

    static void checkNumbers() throws Exception {
        Adjustment anyInt = replaceAll(int.class, inputs -> (int) inputs.generateInteger());
        for (Class<?> type : List.of(Integer.class, Long.class, Float.class, Double.class)) {
            checkClass(type, "toString|bitCount|numberOf.*|rotate.*|compare|.*ToRaw.*Bits|.*BitsTo.*", (inputs, member, types, operands) -> {
                anyInt.adjustOperands(inputs, member, types, operands);
                if (types[0] == type) operands[0] = inputs.generateValue((Class<?>) type.getField("TYPE").get(null));
            });
            checkClass(type, "parse(Int|Long|Float|Double)", (inputs, member, types, operands) -> {
                operands[0] = inputs.isOneIn(25) ? null : inputs.generateNumeral();
                if (types.length > 1 && !inputs.isOneIn(5)) operands[types.length - 1] = 10;
            });
        }
        for (Class<?> type : List.of(Math.class, StrictMath.class)) {
            checkClass(type, "abs|min|max|sqrt|floor|ceil|rint|round|fma|.*ultiplyHigh", anyInt);
        }
        checkClass(BigInteger.class, "add|subtract|multiply|divide|mod|toString", (inputs, member, types, operands) -> {
            if (types[types.length - 1] == BigInteger.class && inputs.isOneIn(6)) operands[types.length - 1] = operands[0];
        });
    }

    static void checkArrays() throws Exception {
        checkClass(Arrays.class, "copyOf.*|fill|hashCode|sort|equals|mismatch", (inputs, member, types, operands) -> {
            boolean isComparison = member.getName().matches("equals|mismatch");
            if (isComparison && operands[0] != null && inputs.isOneIn(2)) {
                int length = Array.getLength(operands[0]), half = types.length / 2;
                Object copy = Array.newInstance(operands[0].getClass().getComponentType(), length);
                System.arraycopy(operands[0], 0, copy, 0, inputs.isOneIn(2) ? length : inputs.random.nextInt(length + 1));
                System.arraycopy(operands, 0, operands, half, half);
                operands[half] = copy;
            }
        });
        Adjustment anyArray = replaceAll(Object.class, inputs -> inputs.generateValue(inputs.isOneIn(12) ? Object.class : inputs.pickElement(Inputs.ARRAY_TYPES)));
        checkClass(System.class, "arraycopy", (inputs, member, types, operands) -> {
            anyArray.adjustOperands(inputs, member, types, operands);
            if (operands[0] != null && !inputs.isOneIn(4)) operands[2] = inputs.isOneIn(2) ? operands[0] : inputs.generateValue(operands[0].getClass());
        });
        checkClass(Array.class, "getLength", anyArray);
        checkClass(Array.class, "newInstance", (inputs, member, types, operands) -> {
            // The exception for a negative length of a void array is unspecified.
            int length = operands[0] == void.class ? 1 : inputs.generateIndex();
            operands[1] = types[1] == int.class ? length : new int[] {2, length};
        });
        checkClass(ByteBuffer.class, "(get|put)(|Char|Short|Int|Long|Float|Double)", UNCHANGED);
    }

    static void checkObjects() throws Exception {
        checkClass(Object.class, "getClass", UNCHANGED);
        checkClass(Class.class, "isInstance|cast|isAssignableFrom|isInterface|isArray|isPrimitive|isHidden|getModifiers|getSuperclass", UNCHANGED);
        checkClass(Field.class, "[gs]et(|Boolean|Int|Long|Double)", (inputs, member, types, operands) -> {
            if (!inputs.isOneIn(10)) operands[1] = new Inputs.Fields();
        });
        // Every access is to the second long, or the third reference, of an array.
        checkClass(Scenarios.UNSAFE.getClass(), "(get|put|compareAnd|weakCompareAndSet).*(Boolean|Byte|Char|Short|Int|Long|Float|Double|Reference).*|.*Fence", (inputs, member, types, operands) -> {
            operands[0] = Scenarios.UNSAFE;
            if (types.length == 1) return;
            long bits = member.getName().contains("Boolean") ? inputs.random.nextInt(2) : inputs.isOneIn(2) ? 0 : inputs.generateInteger() & ~0x4000_0000_4000_0000L;
            boolean isReference = member.getName().contains("Reference");
            operands[1] = isReference ? new Object[] {"a", "b", "c", "d"} : new long[] {-1, bits, -1};
            operands[2] = member.getName().contains("Unaligned") ? 21L + inputs.random.nextInt(8) : 24L;
            if (types.length == 5 && inputs.isOneIn(2)) operands[3] = isReference ? "c" : Array.get(Array.newInstance(types[3], 1), 0);
        });
    }

    public static void main(String[] arguments) throws Exception {
        checkText();
        checkNumbers();
        checkArrays();
        checkObjects();
        Scenarios.checkAll();
    }
}
