import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** A digest of everything that some calls returned and changed. `-Dshow=TEXT` prints the values of matching titles. */
final class Transcript {
    private static final String SHOWN_TITLE = System.getProperty("show");

    private final String title;
    private final boolean isShown;
    private long hash;

    Transcript(String title) {
        this.title = title;
        isShown = SHOWN_TITLE != null && title.contains(SHOWN_TITLE);
    }

    private void addBits(long bits) { hash = (hash ^ hash >>> 29 ^ bits) * 0x9E3779B97F4A7C15L + 1; }

    Transcript addValue(Object value) {
        if (isShown && (value == null || !value.getClass().isArray())) System.out.println("  " + value);
        if (value instanceof String text) {
            for (int index = 0; index < text.length(); index++) addBits(text.charAt(index));
            // A string that has the wrong coder differs from its copy.
            addBits(text.equals(new String(text.toCharArray())) ? text.length() : -1);
        } else if (value instanceof Double || value instanceof Float) {
            addBits(Double.doubleToLongBits(((Number) value).doubleValue()));
        } else if (value instanceof BigInteger number) {
            addBits(number.hashCode());
            addBits(number.bitLength());
        } else if (value instanceof Number number) {
            addBits(number.longValue());
        } else if (value instanceof Character || value instanceof Boolean) {
            addBits(value.hashCode());
        } else if (value instanceof StringBuilder builder) {
            addValue(builder.capacity()).addValue(builder.toString());
        } else if (value instanceof StringBuffer buffer) {
            addValue(buffer.capacity()).addValue(buffer.toString());
        } else if (value instanceof ByteBuffer buffer) {
            addValue(buffer.position()).addValue(buffer.duplicate().clear().hashCode());
        } else if (value instanceof Throwable exception) {
            // The message of an OutOfMemoryError depends on the heap.
            addValue(exception.getClass().getName()).addValue(exception instanceof OutOfMemoryError ? null : exception.getMessage());
        } else if (value != null && value.getClass().isArray()) {
            addBits(value.getClass().getName().hashCode());
            addElements(value);
        } else {
            addValue(String.valueOf(value));
        }
        return this;
    }

    private void addElements(Object array) {
        if (!isShown && array instanceof byte[] bytes) {
            for (byte element : bytes) addBits(element);
        } else if (!isShown && array instanceof char[] characters) {
            for (char element : characters) addBits(element);
        } else {
            for (int index = 0; index < Array.getLength(array); index++) addValue(Array.get(array, index));
        }
    }

    void printDigest() { System.out.println(title + ": " + Long.toHexString(hash)); }
}
