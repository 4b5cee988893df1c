import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;

/** Encoders and compressors. */
public class Compression {
    static final byte[] INPUT = sample(2046);
    static final char[] BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".toCharArray();

    static byte[] sample(int n) {
        byte[] bytes = new byte[n];
        for (int i = 0; i < n; i++) bytes[i] = (byte) ('a' + (i / 3 * (i / 5) + i / 200) % 23 % 14);
        return bytes;
    }

    static long base64(int rounds) {
        byte[] in = INPUT;
        char[] out = new char[in.length / 3 * 4];
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            int o = 0;
            for (int i = 0; i + 2 < in.length; i += 3) {
                int bits = (in[i] & 255) << 16 | (in[i + 1] & 255) << 8 | in[i + 2] & 255;
                out[o++] = BASE64[bits >>> 18];
                out[o++] = BASE64[bits >>> 12 & 63];
                out[o++] = BASE64[bits >>> 6 & 63];
                out[o++] = BASE64[bits & 63];
            }
            sum += out[r % o];
        }
        return sum;
    }

    static long runLengths(int rounds) {
        byte[] out = new byte[INPUT.length * 2];
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            int i = 0, size = 0;
            while (i < INPUT.length) {
                byte value = INPUT[i];
                int run = 1;
                while (i + run < INPUT.length && INPUT[i + run] == value && run < 127) run++;
                out[size++] = (byte) run;
                out[size++] = value;
                i += run;
            }
            sum += size + out[r % size];
        }
        return sum;
    }

    static int lz77(byte[] data, int window) {
        int tokens = 0;
        for (int pos = 0; pos < data.length; tokens++) {
            int best = 1;
            for (int from = Math.max(0, pos - window); from < pos; from++) {
                int length = 0;
                while (pos + length < data.length && data[from + length] == data[pos + length]) length++;
                if (length > best) best = length;
            }
            pos += best;
        }
        return tokens;
    }

    static long slidingWindow(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) sum += lz77(INPUT, 32 + r % 4);
        return sum;
    }

    static long lzw(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            Map<Integer, Integer> codes = new HashMap<>();
            int prefix = 0;
            for (byte b : INPUT) {
                Integer code = codes.get(prefix << 8 | b);
                if (code == null) {
                    codes.put(prefix << 8 | b, 256 + codes.size());
                    sum += prefix;
                    prefix = b;
                } else {
                    prefix = code;
                }
            }
        }
        return sum;
    }

    record Tree(int weight, int symbol, Tree zero, Tree one) {
        void assign(int code, int length, int[] codes, int[] lengths) {
            if (zero == null) {
                codes[symbol] = code;
                lengths[symbol] = length;
            } else {
                zero.assign(code << 1, length + 1, codes, lengths);
                one.assign(code << 1 | 1, length + 1, codes, lengths);
            }
        }
    }

    static class Bits {
        final byte[] bytes = new byte[4096];
        int size, buffer, pending, position;

        void write(int code, int length) {
            buffer = buffer << length | code;
            pending += length;
            while (pending >= 8) {
                pending -= 8;
                bytes[size++] = (byte) (buffer >> pending);
            }
        }

        boolean read() {
            int bit = bytes[position >> 3] >> 7 - (position & 7) & 1;
            position++;
            return bit == 1;
        }
    }

    static long huffman(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            int[] counts = new int[256], codes = new int[256], lengths = new int[256];
            for (byte b : INPUT) counts[b & 0xff]++;
            PriorityQueue<Tree> forest = new PriorityQueue<>((a, b) -> a.weight - b.weight);
            for (int s = 0; s < 256; s++) {
                if (counts[s] > 0) forest.add(new Tree(counts[s], s, null, null));
            }
            while (forest.size() > 1) {
                Tree a = forest.poll(), b = forest.poll();
                forest.add(new Tree(a.weight + b.weight, -1, a, b));
            }
            Tree root = forest.poll();
            root.assign(0, 0, codes, lengths);
            Bits bits = new Bits();
            for (byte b : INPUT) bits.write(codes[b], lengths[b]);
            bits.write(0, 7);
            for (int i = 0; i < INPUT.length; i++) {
                Tree node = root;
                while (node.zero != null) node = bits.read() ? node.one : node.zero;
                sum += node.symbol;
            }
        }
        return sum;
    }

    static long adaptiveDelta(int n) {
        short[] samples = new short[n];
        for (int i = 0; i < n; i++) samples[i] = (short) (i * 97 % 4000 - i * 31 % 1500);
        int predicted = 0, step = 16;
        long sum = 0;
        for (int i = 0; i < samples.length; i++) {
            int code = (samples[i] - predicted) / step;
            if (code > 7) code = 7;
            else if (code < -8) code = -8;
            predicted += code * step;
            step = Math.abs(code) > 4 ? Math.min(step * 2, 2048) : step - (step >> 2);
            sum = sum * 31 + code;
        }
        return sum;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(base64(300));
        System.out.println(runLengths(270));
        System.out.println(slidingWindow(13));
        System.out.println(lzw(16));
        System.out.println(huffman(31));
        System.out.println(adaptiveDelta(220_000));
    }
}
