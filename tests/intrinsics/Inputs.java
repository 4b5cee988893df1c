import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;

/** Seeded values of each type, dense around the boundaries at which intrinsics change their behavior. */
final class Inputs {
    /** Each alphabet is small, so that searches and comparisons often match. */
    static final String[] ALPHABETS = {
        "ab", "ab", "aB1 -", "aAiI,", "09", "1257.e-+", " \ta\0", "a\u00e9\u00c9\u00ff\u00b5\u00df", "aI\u0161\u0100\u0130", "a\ud83d\ude00",
    };
    static final String[] NUMERALS = {
        "2147483647", "2147483648", "-2147483648", "-2147483649", "9223372036854775807", "9223372036854775808",
        "-9223372036854775808", "+", "-", "+0", "-0", "00", "1e", ".5", "5.", ".e1", "1e400", "1e-400", "4.9e-324", "2.4703282292062327e-324",
        "2.4703282292062328e-324", "1.7976931348623159e308", "9007199254740993", "16777217", "3.4028235677973366e38", "0x1p3", "1f", "1d",
        " 1", "1_0", "NaN", "nan", "inf", "Infinity", "\u0661", "1e99999999999999999999", "0e99999999999999999999",
    };
    static final long[] INTEGERS = {0, 1, -1, 31, 32, 63, 64, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] DOUBLES = {
        0, 1, 2, 0.5, 1.5, 2.5, 0.49999999999999994, 0.49999997f, 1e-3, 9.999999999999998e-4, 1e7, 9999999.999999998, 8388609,
        0x1p31, 0x1p52 + 1, 0x1p63, 2e23, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE, Float.MIN_VALUE, Double.POSITIVE_INFINITY,
    };
    static final Class<?>[] ARRAY_TYPES = {byte[].class, char[].class, int[].class, long[].class, Object[].class, String[].class};
    static final Class<?>[] OTHER_TYPES = {Object.class, String.class, CharSequence.class, Integer.class, Number.class, int.class, void.class};
    static final Class<?>[] BOXED_TYPES = {int.class, long.class, char.class, boolean.class, double.class, byte.class, short.class};
    static final String[] FIELD_NAMES = "flag count total ratio letter text fixed shared CONSTANT".split(" ");

    public static class Fields {
        static final Object CONSTANT = "constant";
        static Object shared;
        public boolean flag = true;
        public int count = -1;
        volatile long total = -200;
        public double ratio = 0.5;
        char letter = 'c';
        public String text = "text";
        public final Object fixed = "fixed";

        @Override public String toString() { return "" + flag + count + total + ratio + letter + text + fixed + (shared == null); }
    }

    final SplittableRandom random;
    /** The strings of one call share an alphabet most of the time. */
    private String alphabet = ALPHABETS[0];

    Inputs(long seed) { random = new SplittableRandom(seed); }

    boolean isOneIn(int count) { return random.nextInt(count) == 0; }
    <T> T pickElement(T[] choices) { return choices[random.nextInt(choices.length)]; }

    /** Some lengths exceed the chunks and the thresholds of vectorized loops. */
    int generateLength() { return random.nextInt(isOneIn(4) ? (isOneIn(12) ? 300 : 40) : 6); }

    int generateIndex() {
        if (isOneIn(30)) return isOneIn(2) ? Integer.MAX_VALUE : Integer.MIN_VALUE;
        return isOneIn(8) ? random.nextInt(70) - 3 : isOneIn(4) ? 0 : random.nextInt(6);
    }

    long generateInteger() {
        return isOneIn(4) ? INTEGERS[random.nextInt(INTEGERS.length)] : random.nextLong() >> random.nextInt(64);
    }

    int generateCodePoint() { return isOneIn(3) ? generateCharacter() : isOneIn(6) ? (int) generateInteger() : random.nextInt(140); }

    char generateCharacter() { return alphabet.charAt(random.nextInt(alphabet.length())); }

    double generateDouble() {
        if (isOneIn(30)) return Double.NaN;
        double magnitude = switch (random.nextInt(4)) {
            case 0 -> DOUBLES[random.nextInt(DOUBLES.length)];
            case 1 -> Double.longBitsToDouble(random.nextLong(0x7FF0_0000_0000_0000L));
            case 2 -> Math.scalb((double) (random.nextLong() >>> random.nextInt(1, 64)), -random.nextInt(64));
            default -> (random.nextLong() >>> random.nextInt(10, 64)) / StrictMath.pow(10, random.nextInt(16));
        };
        return isOneIn(3) ? -magnitude : magnitude;
    }

    String generateText() {
        if (isOneIn(3)) alphabet = pickElement(ALPHABETS);
        char[] characters = new char[generateLength()];
        for (int index = 0; index < characters.length; index++) characters[index] = generateCharacter();
        return new String(characters);
    }

    String generateNumeral() {
        return switch (random.nextInt(4)) {
            case 0 -> pickElement(NUMERALS);
            case 1 -> Long.toString(generateInteger());
            case 2 -> Double.toString(generateDouble());
            default -> generateText();
        };
    }

    /** Runs of ones make carries propagate. */
    BigInteger generateBigInteger() {
        byte[] bytes = new byte[1 + 4 * Math.min(generateLength(), 100) + random.nextInt(4)];
        random.nextBytes(bytes);
        if (isOneIn(2)) for (int index = 1; index < bytes.length; index++) bytes[index] |= isOneIn(20) ? 0 : -1;
        return new BigInteger(bytes);
    }

    ByteBuffer generateBuffer() {
        byte[] bytes = new byte[14];
        random.nextBytes(bytes);
        ByteBuffer buffer = isOneIn(2) ? ByteBuffer.allocate(bytes.length) : ByteBuffer.allocateDirect(bytes.length);
        buffer = buffer.put(bytes).position(1).slice().position(random.nextInt(8)).limit(10);
        return (isOneIn(8) ? buffer.asReadOnlyBuffer() : buffer).order(isOneIn(2) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    }

    Object generateArray(Class<?> type) throws Exception {
        if (type == byte[].class && isOneIn(2)) return generateText().getBytes(isOneIn(4) ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_8);
        if (type == char[].class) return generateText().toCharArray();
        Class<?> elementType = type == Object[].class && isOneIn(2) ? String.class : type.getComponentType();
        Object array = Array.newInstance(elementType, elementType.isPrimitive() ? generateLength() : random.nextInt(6));
        for (int index = 0; index < Array.getLength(array); index++) {
            Array.set(array, index, elementType == Object.class ? generateText() : generateValue(elementType));
        }
        return array;
    }

    /** An `int` is an index, and an `Object` is one whose text does not depend on its identity hash. */
    Object generateValue(Class<?> type) throws Exception {
        if (type == int.class) return generateIndex();
        if (type == long.class) return generateInteger();
        if (type == char.class) return isOneIn(3) ? (char) random.nextInt(140) : generateCharacter();
        if (type == byte.class) return (byte) generateInteger();
        if (type == short.class) return (short) generateInteger();
        if (type == boolean.class) return isOneIn(2);
        if (type == double.class) return generateDouble();
        if (type == float.class) return (float) generateDouble();
        if (isOneIn(25)) return null;
        if (type.isArray()) return generateArray(type);
        if (type == StringBuilder.class) return new StringBuilder(generateLength()).append(generateText()).append(generateText()).delete(0, random.nextInt(3));
        if (type == StringBuffer.class) return new StringBuffer(generateLength()).append(generateText());
        if (type == Locale.class) return Locale.forLanguageTag(pickElement(new String[] {"en", "und", "tr", "az", "lt"}));
        if (type == Charset.class) return Charset.forName(pickElement(new String[] {"UTF-8", "UTF-8", "ISO-8859-1", "US-ASCII", "UTF-16"}));
        if (type == Iterable.class) return Arrays.asList((Object[]) generateArray(CharSequence[].class));
        if (type == ByteBuffer.class) return generateBuffer();
        if (type == BigInteger.class) return generateBigInteger();
        if (type == Class.class) return pickElement(isOneIn(2) ? ARRAY_TYPES : OTHER_TYPES);
        if (type == Field.class) {
            Field field = Fields.class.getDeclaredField(pickElement(FIELD_NAMES));
            field.setAccessible(!isOneIn(4));
            return field;
        }
        if (type == Object.class && isOneIn(2)) return generateValue(pickElement(BOXED_TYPES));
        if (type == CharSequence.class && isOneIn(5)) return new StringBuilder(generateText());
        return type.isAssignableFrom(String.class) ? generateText() : null;
    }
}
