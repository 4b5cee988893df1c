import static org.objectweb.asm.Opcodes.*;
import static support.ClassBuilder.*;
import static support.Show.*;

import java.io.InputStream;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.objectweb.asm.Handle;
import support.ClassBuilder;

/** The VM's fast paths for call site linkage and reflective calls behave like the JDK code that they bypass. */
public class LinkageFastPaths {
    static final List<String> events = new ArrayList<>();

    /** Logs its calls, with the frames up to the caller in this file. */
    public static class Spy {
        final String name;

        Spy(String name) { this.name = name; }

        void log(String method) {
            StringBuilder event = new StringBuilder(name).append('.').append(method);
            StackTraceElement[] trace = new Throwable().getStackTrace();
            for (int index = 2; trace[index].getClassName().startsWith("java."); index++) {
                // JDK 25 has one more frame for a single argument between two literals.
                if (!trace[index].getMethodName().equals("concat")) event.append(" < ").append(trace[index].getMethodName());
            }
            events.add(event.toString());
        }

        @Override public String toString() { log("toString"); return name.equals("null") ? null : name; }
        @Override public int hashCode() { log("hashCode"); return 1; }
        @Override public boolean equals(Object other) { log("equals"); return true; }
    }

    record Triple(Object first, double second, Object third, Object fourth) {}
    record Single(Object only) {}
    record Empty() {}

    static void showEvents(String label, Action action) {
        events.clear();
        showWithMessages(label, action);
        System.out.println("    " + events);
    }

    static void checkRecords() {
        Supplier<Triple> create = () -> new Triple(new Spy("a"), 1, new Spy("null"), new Spy("c"));
        showEvents("toString", () -> create.get().toString());
        showEvents("hashCode", () -> create.get().hashCode());
        showEvents("equals", () -> create.get().equals(create.get()));
        showEvents("single", () -> new Single(new Spy("a")).toString());
        show("empty record's string is shared", () -> new Empty().toString() == new Empty().toString());
    }

    static void checkConcatenation() {
        String object = "Ljava/lang/Object;";
        Handle factory = new Handle(H_INVOKESTATIC, "java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
                "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)"
                        + "Ljava/lang/invoke/CallSite;", false);
        for (String recipe : new String[] {"#", "a#", "#a", "a#a", "##", "#a#", "###"}) {
            int count = recipe.replace("a", "").length();
            ClassBuilder builder = new ClassBuilder("T");
            builder.constants.addAll(List.of(factory, recipe.replace('#', '\1')));
            String descriptor = "(" + object.repeat(count) + ")Ljava/lang/String;";
            builder.addStaticMethod("run" + descriptor, "aload 0 aload 1 aload 2 ".substring(0, 8 * count) + "invokedynamic c" + descriptor + " @0 @1 areturn");
            Object[] spies = java.util.Arrays.copyOf(new Object[] {new Spy("x"), new Spy("null"), new Spy("z")}, count);
            showEvents("recipe " + recipe, () -> call(builder.load(), "run", spies));
        }
        boolean flag = events != null;
        double notANumber = flag ? Double.NaN : 0;
        String empty = flag ? "" : null, word = flag ? "word" : null;
        show("identities", () -> list("" + flag == "true", "" + notANumber == "NaN", "" + word == word, empty + word == word,
                empty + empty == empty, empty + empty + empty == empty));
    }

    /** Each of these is loaded on its own by a {@link LoggingLoader}. */
    public static class Sites {
        public static class Part {}
        public interface Maker { Part make(String text, Integer number); }
        public interface Failing { Object VALUE = fail(); void run(); default void other() {} }
        public record Holder(Part part, String text) {}

        static Object fail() { throw new IllegalStateException("initializer"); }
        static Part makePart(String text, int number) { return null; }

        public static class Lambda { public static Object run() { Maker maker = Sites::makePart; return maker.make("", 1); } }
        public static class Boxing { public static Object run() { IntFunction<Object> box = Long::signum; return box.apply(3); } }
        public static class Serial { public static Object run() { return ((Supplier<Object> & Serializable) () -> "s").get(); } }
        public static class Concat { public static Object run() { int one = 1; return "a" + one + 'c' + 2.0 * one; } }
        public static class Record { public static Object run() { return new Holder(null, "t").hashCode(); } }
        public static class Initializer { public static Object run() { Failing failing = () -> {}; return failing; } }
    }

    static class LoggingLoader extends ClassLoader {
        final String refused;
        final boolean throwsUnchecked;

        LoggingLoader(String refused, boolean throwsUnchecked) {
            this.refused = refused;
            this.throwsUnchecked = throwsUnchecked;
        }

        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            // The requests for these two depend on the JDK's version.
            if (!name.matches("java.lang.(String|Number)")) events.add(name.replaceAll(".*[.$]", ""));
            if (name.endsWith(refused)) {
                if (throwsUnchecked) throw new IllegalStateException(name);
                throw new ClassNotFoundException(name);
            }
            if (!name.startsWith("LinkageFastPaths$Sites")) return super.loadClass(name);
            try (InputStream input = getResourceAsStream(name + ".class")) {
                byte[] bytes = input.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    static void showRequests(String site, String refused, boolean throwsUnchecked) {
        showEvents(site + " without " + refused, () -> call(
                Class.forName("LinkageFastPaths$Sites$" + site, true, new LoggingLoader(refused, throwsUnchecked)), "run"));
    }

    static void checkLoaderRequests() {
        for (String site : new String[] {"Lambda", "Boxing", "Serial", "Concat", "Record", "Initializer"}) showRequests(site, "nothing", false);
        for (boolean throwsUnchecked : new boolean[] {false, true}) {
            showRequests("Lambda", "Part", throwsUnchecked);
            showRequests("Record", "Part", throwsUnchecked);
            showRequests("Lambda", "LambdaMetafactory", throwsUnchecked);
            showRequests("Concat", "StringConcatFactory", throwsUnchecked);
        }
    }

    public static class Target {
        public Target() {}
        public Target(int number, String text) {}
        public void accept(int number, String text) {}
        public static void acceptMany(int a, long b, String c, Runnable d) {}
    }

    static void showFailure(String label, Step step) {
        showCompletion(label, step);
        System.out.println("    " + getTrace(step).replaceAll(" < LinkageFastPaths.*", ""));
    }

    static void checkReflection() throws Exception {
        Method accept = Target.class.getMethod("accept", int.class, String.class);
        Method many = Target.class.getMethod("acceptMany", int.class, long.class, String.class, Runnable.class);
        Constructor<?> constructor = Target.class.getConstructor(int.class, String.class);
        Target target = new Target();
        showFailure("null receiver", () -> accept.invoke(null, 1, ""));
        showFailure("wrong receiver", () -> accept.invoke("", 1, ""));
        showFailure("null primitive", () -> accept.invoke(target, null, ""));
        showFailure("narrowing", () -> accept.invoke(target, 1L, ""));
        showFailure("too few", () -> accept.invoke(target));
        showFailure("valid", () -> accept.invoke(target, 'c', ""));
        showFailure("spread, wrong interface", () -> many.invoke(null, 1, 1, "", ""));
        showFailure("spread, null primitive", () -> many.invoke(null, 1, null, "", null));
        showFailure("constructor, null primitive", () -> constructor.newInstance(null, ""));
        showFailure("constructor, wrong class", () -> constructor.newInstance(1, 2));
        showFailure("constructor, too many", () -> constructor.newInstance(1, "", 3));
        showFailure("cause", () -> {
            try {
                constructor.newInstance(1, 2);
            } catch (IllegalArgumentException e) {
                throw e.getCause() == null ? e : e.getCause();
            }
        });
    }

    static long countFrames(int depth, Function<java.util.stream.Stream<StackWalker.StackFrame>, Long> count) {
        return depth == 0 ? StackWalker.getInstance().walk(count) : countFrames(depth - 1, count);
    }

    static void checkStackWalks() {
        for (int depth : new int[] {0, 5, 6, 7, 8, 15, 16, 300}) {
            show("frames at depth " + depth, () -> list(countFrames(depth, frames -> frames.count()),
                    countFrames(depth, frames -> frames.mapToLong(frame -> countFrames(2, inner -> inner.skip(3).limit(9).count())).sum())));
        }
    }

    public static void main(String[] args) throws Throwable {
        checkRecords();
        checkConcatenation();
        checkLoaderRequests();
        checkReflection();
        checkStackWalks();
    }
}
