/** Shifts, rotations and multiplications on ints and longs: generators, a checksum and a block cipher. */
public class BitMixing {
    static final int ROUNDS = 40;
    static final long EXPECTED = 4138900668625569335L;

    static long splitMix(long z) {
        z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
        z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
        return z ^ (z >>> 31);
    }

    static void fillWithXorshift(byte[] data, int state) {
        for (int i = 0; i < data.length; i++) {
            state ^= state << 13;
            state ^= state >>> 17;
            state ^= state << 5;
            data[i] = (byte) state;
        }
    }

    static int crc(byte[] data) {
        int[] table = new int[256];
        for (int n = 0; n < 256; n++) {
            int c = n;
            for (int k = 0; k < 8; k++) c = (c & 1) != 0 ? 0xEDB88320 ^ (c >>> 1) : c >>> 1;
            table[n] = c;
        }
        int crc = -1;
        for (byte b : data) crc = table[(crc ^ b) & 0xFF] ^ (crc >>> 8);
        return ~crc;
    }

    static long encipher(long block, int[] key) {
        int high = (int) (block >>> 32), low = (int) block, sum = 0;
        for (int i = 0; i < 32; i++) {
            high += (((low << 4) ^ (low >>> 5)) + low) ^ (sum + key[sum & 3]);
            sum += 0x9E3779B9;
            low += (((high << 4) ^ (high >>> 5)) + high) ^ (sum + key[(sum >>> 11) & 3]);
        }
        return (long) high << 32 | low & 0xFFFFFFFFL;
    }

    static long round() {
        byte[] data = new byte[200_000];
        fillWithXorshift(data, 2463534);
        long hash = crc(data);
        for (long i = 0; i < 100_000; i++) hash = Long.rotateLeft(hash, 7) + splitMix(hash + i) + Long.bitCount(hash);
        int[] key = {0x01234567, 0x89ABCDEF, 0x0F1E2D3C, 0x4B5A6978};
        for (int i = 0; i < 4000; i++) hash = encipher(hash, key);
        return hash;
    }

    /** An optional argument divides the number of rounds. */
    public static void main(String[] args) {
        int rounds = Math.max(1, ROUNDS / (args.length > 0 ? Integer.parseInt(args[0]) : 1));
        long checksum = 0;
        for (int i = 0; i < rounds; i++) {
            checksum = round();
            if (checksum != EXPECTED) throw new AssertionError("wrong checksum " + checksum);
        }
        System.out.println(checksum);
    }
}
