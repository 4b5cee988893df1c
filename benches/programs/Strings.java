import java.util.Locale;

/** Building, scanning, searching, splitting, comparing and parsing text. */
public class Strings {
    static final int ROUNDS = 61;
    static final long EXPECTED = -1008873588439343032L;

    static final String[] SYLLABLES = {"an", "ter", "o", "mi", "lo", "sta", "ck", "re", "gis", "na"};

    static String word(int n) {
        String word = "";
        do {
            word += SYLLABLES[n % 10];
            n /= 10;
        } while (n > 0);
        return word;
    }

    static boolean isPalindrome(String s) {
        for (int i = 0, j = s.length() - 1; i < j; i++, j--) {
            if (s.charAt(i) != s.charAt(j)) return false;
        }
        return true;
    }

    static long round() {
        StringBuilder builder = new StringBuilder();
        for (int i = 0; i < 1500; i++) builder.append(word(i * 37 % 1000)).append('=').append(i).append(' ');
        String text = builder.toString();
        long sum = text.hashCode();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isDigit(c)) sum += c - '0';
            else if ("aeiou".indexOf(c) >= 0) sum++;
        }
        for (int at = text.indexOf("stack"); at >= 0; at = text.indexOf("stack", at + 1)) sum += at;
        String previous = "";
        for (String pair : text.split(" ")) {
            int equals = pair.indexOf('=');
            String key = pair.substring(0, equals);
            sum = sum * 31 + Integer.parseInt(pair.substring(equals + 1)) + Integer.signum(key.compareTo(previous));
            if (isPalindrome(key) || key.startsWith("re") || key.equals(previous)) sum++;
            sum += (key.toUpperCase(Locale.ROOT) + ":" + key.length()).replace('A', '4').hashCode();
            previous = key;
        }
        return sum;
    }

    /** An optional argument divides the number of rounds. */
    public static void main(String[] args) {
        int rounds = Math.max(1, ROUNDS / (args.length > 0 ? Integer.parseInt(args[0]) : 1));
        long checksum = 0;
        for (int i = 0; i < rounds; i++) {
            checksum = round();
            if (checksum != EXPECTED) throw new AssertionError("wrong checksum " + checksum);
        }
        System.out.println(checksum);
    }
}
