import static support.Show.show;
import static support.Show.showWithMessages;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import support.Digest;

/** Checksums, digests and Base64 over lengths around their block sizes. */
public class Checksums {
    public static void main(String[] args) throws Exception {
        byte[] data = new byte[6000];
        new Random(4).nextBytes(data);
        int[] lengths = {0, 1, 15, 55, 56, 63, 64, 65, 127, 128, 129, 5553};
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            for (int length : lengths) {
                checksum.update(data, length % 7, length);
                checksum.update(length);
                checksum.update(ByteBuffer.allocateDirect(length).put(data, 1, length).flip());
            }
            show(checksum.getClass().getSimpleName(), checksum::getValue);
        }
        for (String algorithm : List.of("MD5", "SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest md = MessageDigest.getInstance(algorithm);
            Digest d = new Digest();
            for (int length : lengths) {
                md.update(data, 3, length);
                d.add(HexFormat.of().formatHex(md.digest()));
            }
            show(algorithm, () -> d);
        }
        for (int length : lengths) {
            byte[] part = Arrays.copyOf(data, length);
            String text = Base64.getUrlEncoder().encodeToString(part);
            show("Base64 " + length, () -> text.hashCode() + " " + Arrays.equals(Base64.getUrlDecoder().decode(text), part));
        }
        showWithMessages("bad Base64", () -> Base64.getDecoder().decode("AAAAAAAA*AAA"));
    }
}
