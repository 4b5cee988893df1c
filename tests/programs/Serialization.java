import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Object graphs through the serial form, which needs constructors skipped and default identifiers computed. */
public class Serialization {
    static class Base { int base = 1; Base() { System.out.println("  Base()"); } }
    static class Thing extends Base implements Serializable {
        static int shared = Integer.parseInt("5");
        private final long wide;
        transient int derived = 9;
        Object next;
        float[][] grid = {{1.5f}, {}};
        Thing(long wide) { this.wide = wide; base = 2; }
        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException { in.defaultReadObject(); derived += 100; }
    }
    static class NoInitializer extends Thing { NoInitializer() { super(0); } }
    record Point(int x, String label) implements Serializable {}

    static byte[] write(Object value) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(value); }
        return bytes.toByteArray();
    }

    static Object read(byte[] bytes) throws Exception { return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject(); }

    public static void main(String[] args) throws Exception {
        Thing thing = new Thing(1L << 40);
        thing.next = thing;
        byte[] bytes = write(thing);
        Thing copy = (Thing) read(bytes);
        show("copy", () -> list(Arrays.hashCode(bytes), copy.wide, copy.base, copy.derived, copy.next == copy, copy.grid));
        for (Class<?> c : List.of(Thing.class, NoInitializer.class, int[].class)) show(c.getName(), () -> ObjectStreamClass.lookup(c).getSerialVersionUID());
        show("library", () -> read(write(new ArrayList<>(List.of(new Point(1, "p"), TimeUnit.DAYS, new TreeMap<>(Map.of(1, 'c')), String.class, LocalDate.of(2000, 2, 29))))));
        show("exception", () -> ((Throwable) read(write(new IOException("kept")))).getStackTrace()[0]);
        showWithMessages("not serializable", () -> write(new Base()));
        show("truncated", () -> read(Arrays.copyOf(bytes, bytes.length - 5)));
    }
}
