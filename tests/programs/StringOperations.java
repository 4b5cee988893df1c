import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.ToIntBiFunction;
import support.Digest;

/** Searching, comparing and coding strings of each encoding, at lengths around every vector width. */
public class StringOperations {
    static final int[] LENGTHS = {0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65};
    static final String[] ALPHABETS = {"ab", "a\u00e9\u00ff\0", "a\u0161\u6100\u0100", "a\ud83d\ude00\uffff"};
    static final List<String> TEXTS = new ArrayList<>();

    static void checkAllStrings(String label, BiConsumer<Digest, String> operation) {
        Digest d = new Digest();
        for (String text : TEXTS) operation.accept(d, text);
        System.out.println(label + ": " + d);
    }

    static void checkAllPairs(String label, ToIntBiFunction<String, String> operation) {
        checkAllStrings(label, (d, a) -> {
            for (String b : TEXTS) d.add(operation.applyAsInt(a, b));
            for (int cut = 0; cut < a.length(); cut += 3) {
                d.add(operation.applyAsInt(a, a.substring(cut))).add(operation.applyAsInt(a, a.substring(0, cut)));
                d.add(operation.applyAsInt(a, a.substring(0, cut) + '\u00e9' + a.substring(cut + 1)));
            }
        });
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        for (String alphabet : ALPHABETS) {
            for (int length : LENGTHS) {
                char[] chars = new char[length];
                for (int i = 0; i < length; i++) chars[i] = alphabet.charAt(random.nextInt(3) == 0 ? random.nextInt(alphabet.length()) : 0);
                TEXTS.add(new String(chars));
            }
        }
        checkAllPairs("equals", (a, b) -> a.equals(b) ? 1 : 0);
        checkAllPairs("compareTo", String::compareTo);
        checkAllPairs("compareToIgnoreCase", String::compareToIgnoreCase);
        checkAllPairs("indexOf", String::indexOf);
        checkAllPairs("indexOf from", (a, b) -> a.indexOf(b, 5) * 1000 + a.indexOf(b, -1) * 100 + a.indexOf(b, 99));
        checkAllPairs("lastIndexOf", String::lastIndexOf);
        checkAllPairs("affixes", (a, b) -> (a.startsWith(b) ? 1 : 0) + (a.endsWith(b) ? 2 : 0) + (a.regionMatches(1, b, 0, b.length()) ? 4 : 0));
        checkAllStrings("hashCode", (d, s) -> d.add(s.hashCode()).add(s.hashCode()));
        checkAllStrings("indexOf a character", (d, s) -> {
            for (int c : new int[] {'b', 0, 0xE9, 0x161, 0x61, 0x1E9, 0x1F600, 0xDE00, 0xFFFF, -1}) {
                for (int from : new int[] {Integer.MIN_VALUE, 0, 8, s.length(), Integer.MAX_VALUE}) d.add(s.indexOf(c, from)).add(s.lastIndexOf(c, from));
            }
        });
        checkAllStrings("copies", (d, s) -> d.add(new String(s.toCharArray()).equals(s)).add(s.repeat(3)).add(s.concat("\u0100")).add(s.replace('a', '\u0100')).add(s.replace("aa", "")));
        checkAllStrings("case", (d, s) -> d.add(s.toUpperCase(Locale.ROOT)).add(s.toLowerCase(Locale.ROOT)).add(s.trim()).add(s.codePointCount(0, s.length())));
        checkAllStrings("builder", (d, s) -> d.add(new StringBuilder("x").append(s).append(-12).insert(1, s).append('\u0100').append(s.toCharArray()).deleteCharAt(0).reverse().toString()));
        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII, StandardCharsets.UTF_16)) {
            checkAllStrings(charset.name(), (d, s) -> {
                d.add(Arrays.hashCode(s.getBytes(charset))).add(new String(s.getBytes(StandardCharsets.ISO_8859_1), charset)).add(new String(s.getBytes(charset), charset));
                d.add(charset.decode(charset.encode(CharBuffer.wrap(s.toCharArray()))).toString());
            });
        }
        for (String s : List.of("text", "\u20acuro")) {
            showWithMessages("charAt", () -> s.charAt(-1));
            showWithMessages("charAt", () -> s.charAt(4));
            showWithMessages("substring", () -> s.substring(3, 2));
            show("getChars", () -> { s.getChars(0, 4, new char[4], 1); return s; });
            show("null", () -> list(s.equals(null), s.equals(new StringBuilder(s))));
            show("compareTo null", () -> s.compareTo(null));
            show("intern", () -> list(new String(s).intern() == s, new String(s) == s));
        }
        show("a fresh string interns as itself", () -> { String fresh = "fresh" + args.length; return fresh.intern() == fresh; });
        show("constants in modified UTF-8", () -> "\0\u007f\u0080\u07ff\u0800\ud800x\udc00\ud83d\ude00");
    }
}
