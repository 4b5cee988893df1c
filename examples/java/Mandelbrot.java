/** Draws the Mandelbrot set in the terminal. An optional argument gives the width in characters. */
public class Mandelbrot {
    static final String SHADES = " .,:;-=+*#%";
    static final int LIMIT = 200;

    /** The number of steps that the point takes to escape, or {@code LIMIT} if it stays. */
    static int escapeTime(double re, double im) {
        double x = 0, y = 0;
        int steps = 0;
        while (steps < LIMIT && x * x + y * y <= 4) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        int width = args.length > 0 ? Integer.parseInt(args[0]) : 72;
        int height = Math.max(2, width / 3);
        for (int row = 0; row <= height; row++) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < width; column++) {
                int steps = escapeTime(2.8 * column / width - 2.1, 2.4 * row / height - 1.2);
                line.append(steps == LIMIT ? '@' : SHADES.charAt(Math.min(steps / 2, SHADES.length() - 1)));
            }
            System.out.println(line.toString().stripTrailing());
        }
        System.out.println("Drawn by " + System.getProperty("java.vm.name"));
    }
}
