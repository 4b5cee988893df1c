/** Checksums, hash rounds, ciphers and random numbers. */
public class Hashes {
    static final byte[] DATA = new byte[1024];

    static {
        for (int i = 0; i < DATA.length; i++) DATA[i] = (byte) (i * i + (i >> 3));
    }

    static long adler(int rounds) {
        int a = 1, b = 0;
        for (int r = 0; r < rounds; r++) {
            for (byte value : DATA) {
                a = (a + (value & 0xff)) % 65521;
                b = (b + a) % 65521;
            }
        }
        return b << 16 | a;
    }

    static long fnv(byte[] data, long hash) {
        for (int i = 0; i < data.length; i++) {
            hash ^= data[i] & 0xff;
            hash *= 0x100000001b3L;
        }
        hash ^= hash >>> 33;
        return hash;
    }

    static long fnvChain(int rounds) {
        long hash = 0xcbf29ce484222325L;
        for (int r = 0; r < rounds; r++) hash = fnv(DATA, hash);
        return hash;
    }

    static long crc16(int rounds) {
        int crc = 0xffff;
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < DATA.length; i++) {
                crc ^= DATA[i] & 0xff;
                for (int bit = 0; bit < 8; bit++) {
                    if ((crc & 1) != 0) crc = (crc >>> 1) ^ 0xa001;
                    else crc >>>= 1;
                }
            }
        }
        return crc;
    }

    static int word(byte[] b, int at) {
        return b[at] << 24 | (b[at + 1] & 0xff) << 16 | (b[at + 2] & 0xff) << 8 | b[at + 3] & 0xff;
    }

    static long shaRounds(int blocks) {
        int[] w = new int[80];
        int a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
        for (int block = 0; block < blocks; block++) {
            for (int t = 0; t < 16; t++) w[t] = word(DATA, (block & 15) * 64 + t * 4);
            for (int t = 16; t < 80; t++) w[t] = Integer.rotateLeft(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
            for (int t = 0; t < 80; t++) {
                int f = t < 20 ? (b & c) | (~b & d) : t < 60 ? b ^ c ^ d : (b & c) | (b & d) | (c & d);
                int next = (a << 5 | a >>> 27) + f + e + w[t] + 0x5a827999;
                e = d;
                d = c;
                c = b << 30 | b >>> 2;
                b = a;
                a = next;
            }
        }
        return a;
    }

    static class Rc4 {
        private final int[] s = new int[256];
        private int i, j;

        Rc4() {
            for (int k = 0; k < 256; k++) s[k] = k * 77 & 255;
        }

        void apply(byte[] buffer) {
            for (int k = 0; k < buffer.length; k++) {
                i = (i + 1) & 0xff;
                j = (j + s[i]) & 0xff;
                int t = s[i];
                s[i] = s[j];
                s[j] = t;
                buffer[k] ^= (byte) s[(s[i] + s[j]) & 0xff];
            }
        }
    }

    static long streamCipher(int rounds) {
        Rc4 cipher = new Rc4();
        byte[] buffer = DATA.clone();
        for (int r = 0; r < rounds; r++) cipher.apply(buffer);
        return word(buffer, 0);
    }

    static class Generator {
        private long state = 88172645463325252L;

        long nextLong() {
            long x = state;
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
            return state = x;
        }

        double nextDouble() {
            return (nextLong() >>> 11) * 0x1.0p-53;
        }
    }

    static long monteCarlo(int samples) {
        Generator random = new Generator();
        int inside = 0;
        for (int i = 0; i < samples; i++) {
            double x = random.nextDouble(), y = random.nextDouble();
            if (x * x + y * y <= 1.0) inside++;
        }
        return inside;
    }

    static long bitCounts(int n) {
        long x = 1, total = 0;
        for (int i = 0; i < n; i++) {
            x = x * 6364136223846793005L + 1442695040888963407L;
            for (long bits = x & x >>> 20; bits != 0; bits &= bits - 1) total++;
        }
        return total;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(adler(640));
        System.out.println(fnvChain(770));
        System.out.println(crc16(110));
        System.out.println(shaRounds(1900));
        System.out.println(streamCipher(200));
        System.out.println(monteCarlo(170_000));
        System.out.println(bitCounts(81_000));
    }
}
