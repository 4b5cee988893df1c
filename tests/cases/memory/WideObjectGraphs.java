// Graphs that overflow the collectors' worklists survive young and full collections, and their weak references are
// still processed.
// flags: -Xmx128m
import java.lang.ref.WeakReference;

public class WideObjectGraphs {
    static Object sink;

    record Node(Object value, WeakReference<Object> toValue, WeakReference<Object> toGarbage, Object empty) {}

    public static void main(String[] arguments) {
        Object[] level = null;
        for (int depth = 0; depth < 8; depth++) {
            Object[] children = new Object[30_000];
            for (int i = 0; i < children.length - 1; i++) {
                Object value = new int[] {i};
                children[i] = new Node(value, new WeakReference<>(value), new WeakReference<>(new int[1]), new Object());
            }
            children[children.length - 1] = level;
            level = children;
        }
        Object[] flat = new Object[3_000_000];
        for (int i = 0; i < flat.length; i++) flat[i] = i % 2 == 0 ? new Object() : level;
        flat[flat.length - 1] = new Object[] {level};
        level = null;
        System.gc();
        for (int i = 0; i < 20_000; i++) sink = new byte[1000];
        System.gc();
        long sum = 0, intact = 0;
        level = (Object[]) ((Object[]) flat[flat.length - 1])[0];
        for (; level != null; level = (Object[]) level[level.length - 1]) {
            for (int i = 0; i < level.length - 1; i++) {
                Node node = (Node) level[i];
                sum += ((int[]) node.value)[0];
                if (node.toValue.refersTo(node.value) && node.toGarbage.refersTo(null)) intact++;
            }
        }
        int plain = 0;
        for (Object object : flat) if (object.getClass() == Object.class) plain++;
        System.out.println(sum + " " + intact + " " + plain);
    }
}
