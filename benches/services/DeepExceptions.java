/** Throws through hundreds of frames, and periodically reads the stack trace. */
public class DeepExceptions {
    static int descend(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return descend(depth - 1) + 1;
    }

    public static void main(String[] args) {
        long frames = 0;
        for (int i = 0; i < 15_000; i++) {
            try {
                descend(100 + i % 300);
            } catch (IllegalStateException e) {
                if (i % 10 == 0) frames += e.getStackTrace().length;
            }
        }
        System.out.println(frames);
    }
}
