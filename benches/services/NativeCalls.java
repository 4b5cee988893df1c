import java.util.zip.Adler32;

/** Calls short functions of the JDK's zip library through JNI, with and without an array. */
public class NativeCalls {
    public static void main(String[] args) {
        Adler32 checksum = new Adler32();
        byte[] bytes = {1, 2, 3, 4};
        for (int i = 0; i < 3_000_000; i++) {
            checksum.update(i);
            checksum.update(bytes);
        }
        System.out.println(checksum.getValue());
    }
}
