/** Throwing and catching: locally and across frames, through finally blocks, by the program and by the VM. */
public class Exceptions {
    static final int ROUNDS = 75;
    static final long EXPECTED = 935994943L;

    static class Rejected extends Exception {
        private static final long serialVersionUID = 1;
        final int code;

        Rejected(int code) {
            super("rejected");
            this.code = code;
        }
    }

    static class Resource implements AutoCloseable {
        @Override public void close() {
            cleanups++;
        }
    }

    static int cleanups;

    static int validate(int value) throws Rejected {
        if (value % 3 == 0) throw new Rejected(value);
        return value * 2;
    }

    static int descend(int depth, int value) throws Rejected {
        try {
            return depth == 0 ? validate(value) : descend(depth - 1, value) + 1;
        } finally {
            cleanups++;
        }
    }

    static int process(int value) {
        try (Resource resource = new Resource()) {
            return descend(value % 7, value);
        } catch (Rejected e) {
            if (e.code % 2 == 0) throw new IllegalStateException("cannot go on", e);
            return -e.code;
        }
    }

    static long round() {
        cleanups = 0;
        int[] table = {5, 0, 7, 11, 13, 17, 19};
        long sum = 0;
        for (int i = 0; i < 15_000; i++) {
            try {
                sum += process(i) / table[i % 8];
            } catch (IllegalStateException e) {
                sum += ((Rejected) e.getCause()).code;
            } catch (ArithmeticException | ArrayIndexOutOfBoundsException e) {
                sum ^= i;
            }
        }
        return sum * 31 + cleanups;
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
