import static support.Show.HOT;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;

/** In baseline code, a local variable keeps its object reachable after its last use, until it is overwritten. */
public class LocalVariableRetention {
    static Object garbage;

    /** The variable `early` is dead in optimized code, and is a GC root again in the handler after deoptimization. */
    static int deoptimizeInHandler(int number) {
        int[] early = {number};
        garbage = early;
        long wide = number * 0x1234_5678_9ABC_DEF1L;
        try {
            return (int) (wide / (number % 5000));
        } catch (ArithmeticException e) {
            System.gc();
            return 1;
        }
    }

    static void collectAfterLastUse(Object argument, boolean isUsed) {
        Object local = new Object(), conditional = new Object();
        Map<Object, String> map = new WeakHashMap<>(Map.of(local, "local", argument, "argument"));
        if (isUsed) map.put(conditional, "conditional");
        System.gc();
        System.out.println(map.containsValue("local") + " " + map.containsValue("argument") + " " + map.containsValue("conditional"));
        WeakReference<Object> weak = new WeakReference<>(local = new Object());
        local = null;
        System.gc();
        System.out.println(weak.get());
    }

    public static void main(String[] args) {
        collectAfterLastUse(new Object(), true);
        int sum = 0;
        for (int i = 0; i < HOT; i++) sum += deoptimizeInHandler(i);
        System.out.println(sum);
    }
}
