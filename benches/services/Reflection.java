import java.lang.reflect.*;

/** Calls methods and constructors, and reads and writes a field, by reflection and through a proxy. */
public class Reflection {
    public int count;

    public int add(int amount) {
        return count += amount;
    }

    public static void main(String[] args) throws Exception {
        Method add = Reflection.class.getMethod("add", int.class);
        Field count = Reflection.class.getField("count");
        Constructor<Reflection> constructor = Reflection.class.getConstructor();
        Class<?>[] interfaces = {CharSequence.class};
        var proxy = (CharSequence) Proxy.newProxyInstance(null, interfaces, (self, method, rest) -> method.invoke("abc", rest));
        long sum = 0;
        for (int i = 0; i < 300_000; i++) {
            Reflection object = constructor.newInstance();
            count.setInt(object, i);
            sum += (Integer) add.invoke(object, 3) + count.getInt(object) + proxy.length();
        }
        System.out.println(sum);
    }
}
