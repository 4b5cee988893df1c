/** Prints until standard output is closed. */
public class ContinuousOutput {
    public static void main(String[] args) {
        while (!System.out.checkError()) System.out.println("ready");
        System.exit(3);
    }
}
