// A program that fills the heap with a few large values of a WeakHashMap does not outrun the reference handler.
// flags: -Xmx64m
import java.util.Map;
import java.util.WeakHashMap;

public class WeakHashMapLargeValues {
    public static void main(String[] arguments) throws Exception {
        Map<Object, byte[]> cache = new WeakHashMap<>();
        for (int i = 0; i < 200; i++) {
            cache.put(new Object(), new byte[3_000_000]);
            // HotSpot does not wait for its reference handler.
            if (System.getProperty("java.vm.name").startsWith("OpenJDK")) Thread.sleep(2);
        }
        System.out.println("completed");
    }
}
