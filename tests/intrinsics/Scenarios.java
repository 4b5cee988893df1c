import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** Checks the intrinsics that need state from earlier calls, or whose raw results may differ between runs. */
final class Scenarios {
    static final Object UNSAFE;

    static {
        try {
            UNSAFE = Class.forName("jdk.internal.misc.Unsafe").getMethod("getUnsafe").invoke(null);
        } catch (ReflectiveOperationException exception) {
            throw new AssertionError(exception);
        }
    }

    interface Step {
        Object runStep(Inputs inputs) throws Exception;
    }

    static void check(String title, int stepCount, Step step) {
        Inputs inputs = new Inputs(IntrinsicProperties.SEED + title.hashCode());
        Transcript transcript = new Transcript(title);
        int returnCount = 0;
        for (int count = 0; count < stepCount; count++) {
            try {
                transcript.addValue(step.runStep(inputs));
                returnCount++;
            } catch (Exception exception) {
                transcript.addValue(exception);
            }
        }
        if (returnCount == 0) throw new AssertionError("every step of " + title + " threw an exception");
        transcript.printDigest();
    }

    /** Keys of each kind collide, in maps that grow and turn bins into trees. */
    static void checkMaps() {
        record Key(int value) {}
        Object[] identityKeys = {null, new Object(), Thread.State.NEW, String.class, new int[0]};
        for (Map<Object, Object> map : List.<Map<Object, Object>>of(new HashMap<>(), new LinkedHashMap<>(4, 2, true), new ConcurrentHashMap<>())) {
            check(map.getClass().getName(), 4000, inputs -> {
                int number = inputs.random.nextInt(30) << 6;
                Object key = inputs.pickElement(new Object[] {
                    number, -number, (long) number, (long) number << 32, (char) number, "" + (char) number, new Key(number), inputs.pickElement(identityKeys),
                });
                Object value = inputs.isOneIn(5) ? null : inputs.generateIndex();
                return switch (inputs.random.nextInt(6)) {
                    case 0 -> map.put(key, value);
                    case 1 -> map.putIfAbsent(key, value);
                    case 2 -> map.remove(key);
                    default -> new Object[] {map.containsKey(key), map.get(key), map.size()};
                };
            });
        }
        check("iteration order and modification count", 40, inputs -> {
            Map<Integer, Integer> map = new HashMap<>();
            for (int count = inputs.random.nextInt(60); count > 0; count--) map.put(48 * inputs.random.nextInt(40), count);
            if (inputs.isOneIn(2)) for (int key : map.keySet()) map.put(inputs.isOneIn(20) ? key + 1 : key, 0);
            return map;
        });
        ThreadLocal<?>[] locals = new ThreadLocal<?>[40];
        for (int index = 0; index < locals.length; index++) locals[index] = ThreadLocal.withInitial(new int[index]::clone);
        check("thread locals", 400, inputs -> {
            ThreadLocal<?> local = inputs.pickElement(locals);
            if (inputs.isOneIn(4)) local.remove();
            return ((int[]) local.get()).length + " " + (local.get() == local.get());
        });
    }

    static void checkCodecs() throws Exception {
        for (Checksum checksum : List.of(new CRC32(), new CRC32C())) {
            check(checksum.getClass().getName(), 300, inputs -> {
                checksum.update((int) inputs.generateInteger());
                checksum.update(inputs.generateBuffer());
                checksum.update((byte[]) inputs.generateArray(byte[].class));
                if (inputs.isOneIn(2)) checksum.update((byte[]) inputs.generateValue(byte[].class), inputs.generateIndex(), inputs.generateIndex());
                return checksum.getValue();
            });
        }
        for (String algorithm : List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            check(algorithm, 60, inputs -> {
                byte[] bytes = new byte[3 + inputs.random.nextInt(300)];
                inputs.random.nextBytes(bytes);
                digest.update(bytes, inputs.random.nextInt(3), bytes.length - 3);
                return inputs.isOneIn(2) ? digest.digest() : null;
            });
        }
        for (String name : List.of("UTF-8", "ISO-8859-1", "US-ASCII")) {
            Charset charset = Charset.forName(name);
            check(name, 300, inputs -> {
                CharBuffer characters = CharBuffer.wrap(inputs.generateText().toCharArray());
                ByteBuffer bytes = ByteBuffer.allocate(inputs.generateLength());
                Object outcome = charset.newEncoder().encode(characters, bytes, true);
                return new Object[] {outcome, characters.position(), bytes, charset.decode(ByteBuffer.wrap((byte[]) inputs.generateArray(byte[].class)))};
            });
        }
        check("concatenation", 300, inputs -> {
            String text = (String) inputs.generateValue(String.class);
            Object object = inputs.generateValue(Object.class);
            long number = inputs.generateInteger();
            return new Object[] {
                "" + text, ("" + text) == text, text + text, text + (int) number + inputs.generateCharacter(), "\u0100" + number + inputs.isOneIn(2),
                text + object, (byte) number + "" + (short) number + inputs.generateDouble(), text + 1 + text + number + text + object + text + number,
            };
        });
    }

    static void checkNumbers() {
        check("modular powers and parsing", 60, inputs -> {
            BigInteger base = new BigInteger(inputs.generateBigInteger().toString());
            return base.modPow(BigInteger.valueOf(inputs.random.nextInt(1000)), inputs.generateBigInteger().abs().setBit(0));
        });
        // A direct call is an instruction, so only reflection reaches these.
        for (Class<?> type : List.of(Math.class, StrictMath.class)) {
            check(type + " by reflection", 100, inputs -> type.getMethod("sqrt", double.class).invoke(null, inputs.generateDouble()));
        }
        // JDK 17 does not always print the shortest digits.
        check("short decimals", 10_000, inputs -> {
            double number = (inputs.random.nextLong() >>> inputs.random.nextInt(14, 64)) / StrictMath.pow(10, inputs.random.nextInt(16));
            return new Object[] {Double.toString(number), Float.toString((float) number)};
        });
        check("elementary functions", 5000, inputs -> {
            double x = inputs.generateDouble(), y = inputs.generateDouble();
            requireWithinUlp("sin", x, Math.sin(x), StrictMath.sin(x));
            requireWithinUlp("cos", x, Math.cos(x), StrictMath.cos(x));
            requireWithinUlp("tan", x, Math.tan(x), StrictMath.tan(x));
            requireWithinUlp("exp", x, Math.exp(x), StrictMath.exp(x));
            requireWithinUlp("log", x, Math.log(x), StrictMath.log(x));
            requireWithinUlp("log10", x, Math.log10(x), StrictMath.log10(x));
            requireWithinUlp("pow " + y, x, Math.pow(x, y), StrictMath.pow(x, y));
            return null;
        });
    }

    /** Adjacent doubles have adjacent bits, and a zero of the wrong sign has not. */
    static void requireWithinUlp(String function, double argument, double actual, double expected) {
        long distance = Double.doubleToLongBits(actual) - Double.doubleToLongBits(expected);
        if (distance < -1 || distance > 1) throw new AssertionError(function + " of " + argument + " is " + actual + ", not " + expected);
    }

    static void checkObjects() throws Exception {
        check("identity and monitors", 100, inputs -> {
            Object object = new Object();
            if (inputs.isOneIn(10)) object.notify();
            synchronized (object) {
                object.notify();
                object.notifyAll();
            }
            return new Object[] {object.hashCode() == System.identityHashCode(object), System.identityHashCode(null), Thread.currentThread().getName()};
        });
        check("interning", 200, inputs -> {
            String text = inputs.generateText(), interned = text.intern();
            return new Object[] {interned, interned == new String(text).intern(), (interned == "ab") == text.equals("ab")};
        });
        // Optimized code replaces a call on a constant class.
        check("constant classes", 300, inputs -> {
            Object value = inputs.generateValue(inputs.isOneIn(2) ? Object.class : inputs.pickElement(Inputs.ARRAY_TYPES));
            return new Object[] {Number.class.isInstance(value), Comparable.class.isInstance(value), Object[].class.isInstance(value), int.class.isInstance(value)};
        });
        check("references", 100, inputs -> {
            Object referent = new Object();
            Reference<Object> reference = inputs.isOneIn(2) ? new WeakReference<>(referent) : new PhantomReference<>(referent, null);
            if (inputs.isOneIn(2)) reference.clear();
            return new Object[] {reference.refersTo(null), reference.refersTo(referent)};
        });
        check("clocks", 10, inputs -> {
            long nanoseconds = System.nanoTime(), milliseconds = System.currentTimeMillis();
            return System.nanoTime() >= nanoseconds && Math.abs(java.time.Instant.now().toEpochMilli() - milliseconds) < 60_000;
        });
        Class<?> type = UNSAFE.getClass();
        Method fill = type.getMethod("setMemory", Object.class, long.class, long.class, byte.class);
        Method copy = type.getMethod("copyMemory", Object.class, long.class, Object.class, long.class, long.class);
        Method swap = type.getMethod("copySwapMemory", Object.class, long.class, Object.class, long.class, long.class, long.class);
        check("bulk memory access", 200, inputs -> {
            byte[] bytes = new byte[80];
            inputs.random.nextBytes(bytes);
            long source = 16 + inputs.random.nextInt(40), target = 16 + inputs.random.nextInt(40), size = 8 * inputs.random.nextInt(5);
            copy.invoke(UNSAFE, bytes, source, bytes, target, size);
            swap.invoke(UNSAFE, bytes.clone(), source, bytes, target + 1, size, 2L << inputs.random.nextInt(3));
            fill.invoke(UNSAFE, bytes, source, size / 3, bytes[0]);
            return bytes;
        });
    }

    static void checkRuntimeImage() {
        String[] names = {"java/lang/Object.class", "java/lang/Absent.class", "java/lang/Object.clas", "java/util/Map$Entry.class", "\u00e9"};
        check("image resources", 20, inputs -> ClassLoader.getSystemResource(inputs.pickElement(names)));
        check("image directory", 1, inputs -> {
            try (var paths = Files.list(Path.of(URI.create("jrt:/java.base/java/lang/ref")))) {
                return paths.sorted().toArray();
            }
        });
        check("map modes", 1, inputs -> {
            Class<?> modes = Class.forName("jdk.nio.mapmode.ExtendedMapMode");
            return new Object[] {FileChannel.MapMode.READ_ONLY, modes.getField("READ_ONLY_SYNC").get(null), modes.getField("READ_WRITE_SYNC").get(null)};
        });
    }

    static void checkAll() throws Exception {
        checkMaps();
        checkCodecs();
        checkNumbers();
        checkObjects();
        checkRuntimeImage();
    }
}
