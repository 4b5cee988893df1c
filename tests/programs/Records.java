import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The generated methods of records, and what reflection says of records and sealed classes. */
public class Records {
    sealed interface Shape permits Empty, Every, Range {}
    record Empty() implements Shape {}
    record Every(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text) implements Shape {}
    record Range(int low, int high) implements Shape {
        Range {
            if (low > high) throw new IllegalArgumentException(low + " > " + high);
        }
        @Override public int high() { return -1; }
    }
    record Holder<T>(T value, List<T> rest) {}

    static Every createAllTypes(float f, double d) { return new Every(true, (byte) -1, 'c', (short) -2, 3, -4L << 40, f, d, null); }

    public static void main(String[] args) throws Exception {
        for (Object r : List.of(new Empty(), createAllTypes(0.5f, 1e100), new Range(1, 2), new Holder<>(new Range(3, 4), List.of()))) {
            show(r.toString(), () -> list(r.hashCode(), r.equals(r), r.equals(null), r.equals(new Empty()), r.getClass().isRecord()));
            for (RecordComponent c : r.getClass().getRecordComponents()) show("  " + c, () -> c.getGenericSignature() + " " + c.getAccessor().invoke(r));
        }
        show("floating equality", () -> list(createAllTypes(Float.NaN, Double.NaN).equals(createAllTypes(Float.NaN, Double.NaN)), createAllTypes(0, 0.0).equals(createAllTypes(0, -0.0))));
        showWithMessages("compact constructor", () -> new Range(2, 1));
        show("parameter names", () -> Range.class.getDeclaredConstructors()[0].getParameters());
        show("sealed", () -> list(Shape.class.isSealed(), Shape.class.getPermittedSubclasses(), Range.class.getPermittedSubclasses(), String.class.getRecordComponents()));
        show("fields are trusted", () -> { Field f = Range.class.getDeclaredField("low"); f.setAccessible(true); f.set(new Range(0, 0), 1); return f; });
        Set<Range> ranges = new HashSet<>();
        for (int i = 0; i < HOT / 2; i++) ranges.add(new Range(i % 50, 50 + i % 7));
        show("as keys", ranges::size);
    }
}
