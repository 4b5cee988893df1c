// A native method reads a String that no constructor has initialized as the empty string.
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class UninitializedStringArgument {
    public static void main(String[] args) throws Exception {
        Field instanceField = Unsafe.class.getDeclaredField("theUnsafe");
        instanceField.setAccessible(true);
        String name = (String) ((Unsafe) instanceField.get(null)).allocateInstance(String.class);
        try {
            System.out.println(Class.forName(name));
        } catch (ClassNotFoundException e) {
            System.out.println(e.getClass().getName());
        }
    }
}
