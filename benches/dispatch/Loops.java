import java.util.Scanner;

/** For each request "LOOP ITERATIONS" on standard input, runs the loop and prints its time in nanoseconds. */
public class Loops {
    static int sink;

    static int arithmetic(long iterationCount) {
        int x = 1;
        for (long i = 0; i < iterationCount; i++) {
            x ^= x << 13;
            x ^= x >>> 17;
            x ^= x << 5;
        }
        return x;
    }

    static int branches(long iterationCount) {
        int x = 27;
        for (long i = 0; i < iterationCount; i++) x = x == 1 ? 27 : (x & 1) == 0 ? x >> 1 : 3 * x + 1;
        return x;
    }

    static int depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1);
    }

    static int calls(long iterationCount) {
        int sum = 0;
        for (long i = 0; i < iterationCount; i++) sum += depth(10);
        return sum;
    }

    public static void main(String[] args) {
        for (Scanner requests = new Scanner(System.in); requests.hasNext(); ) {
            String loop = requests.next();
            long iterationCount = requests.nextLong(), start = System.nanoTime();
            sink = switch (loop) {
                case "arithmetic" -> arithmetic(iterationCount);
                case "branches" -> branches(iterationCount);
                default -> calls(iterationCount);
            };
            System.out.println(System.nanoTime() - start);
        }
    }
}
