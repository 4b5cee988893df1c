import static support.Show.HOT;
import static support.Show.show;
import static support.Show.showCompletion;
import static support.Show.showWithMessages;

import java.util.List;

/** Call sites that became hot with one receiver class receive instances of classes that are loaded later. */
public class HierarchyChanges {
    public interface Face { default int id() { return 1; } }
    public static class Base implements Face {
        int field = 10;
        public int value() { return field; }
        private int secret() { return 100; }
        int viaThis() { return value() + secret(); }
    }
    public static class Inherits extends Base {}
    public static class Overrides extends Base { @Override public int value() { return 20; } int secret() { return -1; } }
    public static class Deeper extends Overrides { @Override public int value() { return super.value() + 1; } }
    public static class OwnId extends Base { @Override public int id() { return 2; } }
    public interface Refined extends Face { @Override default int id() { return 3; } }
    public static class ByInterface extends Inherits implements Refined {}
    public static class Shadows extends Base { int field = 50; @Override public int value() { return field; } }
    public static class Locks extends Base { @Override public synchronized int value() { return Thread.holdsLock(this) ? 60 : 0; } }
    public static class Throws extends Base { @Override public int value() { throw new IllegalStateException(); } }

    public static class Lone { int step() { return 1; } }
    public static class Latecomer extends Lone { @Override int step() { return 1000; } }

    static <T> T load(String name, Class<T> type) throws Exception {
        return type.cast(Class.forName("HierarchyChanges$" + name).getConstructor().newInstance());
    }

    static int callReceivers(Base base, Face face) {
        return base.value() + base.viaThis() * 3 + face.id() * 1000 + (face instanceof Refined ? 7 : 0) + (base instanceof Overrides ? 9 : 0);
    }

    static long warmUp(Base base) {
        long sum = 0;
        for (int i = 0; i < HOT; i++) sum += callReceivers(base, base);
        return sum;
    }

    static long loadSubclassInLoop() throws Exception {
        Lone lone = new Lone();
        long sum = 0;
        for (int i = 0; i < 2 * HOT; i++) {
            if (i == HOT) lone = load("Latecomer", Lone.class);
            sum += lone.step();
        }
        return sum;
    }

    static void store(Object[] array, Object value) { array[0] = value; }
    static Base cast(Object value) { return (Base) value; }

    public static void main(String[] args) throws Exception {
        show("Base", () -> warmUp(new Base()));
        for (String name : List.of("Inherits", "Overrides", "Deeper", "OwnId", "ByInterface", "Shadows", "Locks", "Throws", "Base")) {
            show(name, () -> warmUp(load(name, Base.class)));
        }
        show("null receiver", () -> callReceivers(new Base(), null));
        show("in a running loop", () -> loadSubclassInLoop());
        Base[] bases = new Base[1];
        for (int i = 0; i < HOT; i++) store(bases, cast(new Base()));
        showCompletion("narrower array", () -> store(new Overrides[1], new Base()));
        showCompletion("other value", () -> store(bases, "text"));
        showWithMessages("other cast", () -> cast("text"));
        show("null cast", () -> cast(null));
    }
}
