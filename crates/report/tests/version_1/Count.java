import java.lang.ref.Reference;
import java.util.function.IntSupplier;

/** Executes operations that version 2 renamed. Its class, members and string constant have their old names. */
public class Count {
    static int Count;
    int Length;

    static class Leave {
        @Override protected void finalize() { Count++; }
    }

    static synchronized int Length(int[] array, String text) {
        return array.length + text.length();
    }

    static int Choose(Count receiver, int index, IntSupplier supplier) {
        receiver.Length += index % 3 == 0 ? index : 7;
        if (index % 50 == 0) Reference.reachabilityFence(new Leave());
        return Length(new int[2], "r0 = Count") + supplier.getAsInt();
    }

    public static void main(String[] args) {
        Count receiver = new Count();
        for (int index = 0; index < 5000; index++) Count += Choose(receiver, index, () -> 1);
    }
}
