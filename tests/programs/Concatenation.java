import static java.lang.invoke.MethodType.methodType;
import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.StringConcatFactory;
import java.util.List;
import support.Digest;

/** String concatenation of every type, in both encodings, with edge cases of constants and toString methods. */
public class Concatenation {
    static class Noisy {
        final String text;
        Noisy(String text) { this.text = text; }
        @Override public String toString() {
            System.out.println("  toString " + text);
            System.gc();
            if ("throw".equals(text)) throw new IllegalStateException("from toString");
            return text;
        }
    }

    static String concatenateAllTypes(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, String t) {
        return z + "," + b + c + s + "|" + i + j + " " + f + d + o + t;
    }
    static String concatenatePair(String a, String b) { return a + b; }

    public static void main(String[] args) throws Throwable {
        show("least", () -> concatenateAllTypes(false, Byte.MIN_VALUE, '\0', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, -0.0f, Double.MIN_VALUE, null, null));
        show("greatest", () -> concatenateAllTypes(true, Byte.MAX_VALUE, '\uffff', Short.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE, Float.NaN, 1e21, 1.0f, "\u00e9"));
        show("plain", () -> concatenateAllTypes(true, (byte) 0, '\u00ff', (short) 10, -1, 1_000_000_000_000L, 1e7f, 0.001, List.of(1), ""));
        String latin = concatenatePair("caf", "\u00e9"), wide = concatenatePair("\u20ac", "\ud83d"), empty = concatenatePair("", "");
        int n = args.length;
        show("encodings", () -> list(latin + wide, wide + latin + n, "\u20ac" + n, wide + '\ude00', (latin + n).equals("caf\u00e90"), (latin + wide).hashCode()));
        show("compact when it can be", () -> (wide.substring(2) + 'a' + (char) (n + 0xE9)).equals("a\u00e9"));
        show("tags in constants", () -> "\u0001" + n + "\u0002" + latin + "\u0001\u0002");
        show("always a new string", () -> list(latin + empty == latin, empty + latin == latin, "" + latin == latin, (latin + empty).intern() == "caf\u00e9"));
        show("nulls", () -> concatenatePair(null, null) + (char[]) null + (Integer) null);
        show("order", () -> new Noisy("a") + "-" + latin + new Noisy(null) + n + new Noisy("\u20ac"));
        showWithMessages("failure", () -> latin + new Noisy("throw") + new Noisy("unreached"));
        show("compound", () -> { String s = null; Object o = "o"; s += 1; s += 'c'; s += 1.5; o += s; return o; });
        Digest digest = new Digest();
        for (int i = 0; i < HOT / 4; i++) digest.add(i + ":" + (char) i + (i * 0x123456789ABCDL) + (i % 2 == 0));
        show("hot", () -> digest);
        show("called directly", () -> StringConcatFactory.makeConcatWithConstants(MethodHandles.lookup(), "concat",
            methodType(String.class, int.class), "\u0002<\u0001>", 2.5).getTarget().invoke(1));
    }
}
