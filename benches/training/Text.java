import java.util.HashMap;
import java.util.Map;

/** Searching, comparing, counting and parsing text. */
public class Text {
    static final String PROSE =
            "The ferry left at 7, and the 42 people on the pier watched the gulls follow it out to sea. ".repeat(10);
    static final String[] WORDS = PROSE.split(" ");

    static int distance(String a, String b) {
        int[] previous = new int[b.length() + 1], current = new int[b.length() + 1];
        for (int j = 0; j < previous.length; j++) previous[j] = j;
        for (int i = 0; i < a.length(); i++) {
            current[0] = i + 1;
            for (int j = 0; j < b.length(); j++) {
                int cost = a.charAt(i) == b.charAt(j) ? 0 : 1;
                current[j + 1] = Math.min(previous[j] + cost, Math.min(current[j], previous[j + 1]) + 1);
            }
            int[] swap = previous;
            previous = current;
            current = swap;
        }
        return previous[b.length()];
    }

    static long editDistances(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += distance(PROSE.substring(0, 30), PROSE.substring(i % 90, i % 90 + 30));
        return sum;
    }

    static long knuthMorrisPratt(int rounds) {
        char[] text = PROSE.toCharArray(), pattern = " the pier watched the".toCharArray();
        int[] fallback = new int[pattern.length];
        for (int i = 1, k = 0; i < pattern.length; i++) {
            while (k > 0 && pattern[i] != pattern[k]) k = fallback[k - 1];
            if (pattern[i] == pattern[k]) k++;
            fallback[i] = k;
        }
        long found = 0;
        for (int r = 0; r < rounds; r++) {
            for (int i = 0, k = 0; i < text.length; i++) {
                while (k > 0 && text[i] != pattern[k]) k = fallback[k - 1];
                if (text[i] == pattern[k] && ++k == pattern.length) {
                    found += i;
                    k = fallback[k - 1];
                }
            }
        }
        return found;
    }

    static long wordCounts(int rounds) {
        Map<String, Integer> counts = new HashMap<>();
        StringBuilder word = new StringBuilder();
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < PROSE.length(); i++) {
                char c = PROSE.charAt(i);
                if (Character.isLetter(c)) {
                    word.append(Character.toLowerCase(c));
                } else if (word.length() > 0) {
                    counts.merge(word.toString(), 1, Integer::sum);
                    word.setLength(0);
                }
            }
        }
        return counts.hashCode();
    }

    static long rotateLetters(int rounds) {
        char[] text = PROSE.toCharArray();
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < text.length; i++) {
                char c = text[i];
                if (c >= 'a' && c <= 'z') text[i] = (char) ('a' + (c - 'a' + 3) % 26);
                else if (c >= 'A' && c <= 'Z') text[i] = (char) ('A' + (c - 'A' + 3) % 26);
            }
        }
        return new String(text).hashCode();
    }

    static long report(int lines) {
        long sum = 0;
        for (int i = 0; i < lines; i++) {
            String line = new StringBuilder(WORDS[i % WORDS.length]).append('=').append(i * 17).toString();
            int split = line.indexOf('=');
            sum += Integer.parseInt(line.substring(split + 1)) + line.hashCode();
            if (line.startsWith("the") || line.substring(0, split).equals("sea.")) sum++;
        }
        return sum;
    }

    static class Parser {
        private final char[] source;
        private int pos;

        Parser(char[] source) {
            this.source = source;
        }

        private char peek() {
            return pos < source.length ? source[pos] : '\0';
        }

        private boolean accept(char c) {
            while (peek() == ' ') pos++;
            if (peek() != c) return false;
            pos++;
            return true;
        }

        int sum() {
            int value = product();
            while (true) {
                if (accept('+')) value += product();
                else if (accept('-')) value -= product();
                else return value;
            }
        }

        private int product() {
            int value = atom();
            while (accept('*')) value *= atom();
            return value;
        }

        private int atom() {
            int value = 0;
            if (accept('(')) {
                value = sum();
                if (!accept(')')) throw new IllegalArgumentException("unclosed bracket");
            } else {
                while (peek() >= '0' && peek() <= '9') value = value * 10 + source[pos++] - '0';
            }
            return value;
        }
    }

    static long formulas(int n) {
        char[] good = "12 * (345 + 6) - (78 - 9 * (10 + 2048)) * 3".toCharArray(), bad = "(1 + 2".toCharArray();
        long sum = 0;
        for (int i = 0; i < n; i++) {
            try {
                sum += new Parser(i % 50 == 0 ? bad : good).sum();
            } catch (IllegalArgumentException e) {
                sum--;
            }
        }
        return sum;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(editDistances(140));
        System.out.println(knuthMorrisPratt(740));
        System.out.println(wordCounts(63));
        System.out.println(rotateLetters(630));
        System.out.println(report(8300));
        System.out.println(formulas(4900));
    }
}
