/** Prints what HotSpot's flags change about exceptions. */
public class ExceptionFlags {
    static int recurse(int depth, int[] nullArray) { return depth == 0 ? nullArray.length : recurse(depth - 1, nullArray); }

    public static void main(String[] args) {
        try {
            recurse(1500, null);
        } catch (NullPointerException e) {
            System.out.println(e.getStackTrace().length + " " + e.getMessage());
        }
        try {
            System.out.println(new long[1 << 28].length);
        } catch (OutOfMemoryError e) {
            System.out.println(e);
        }
    }
}
