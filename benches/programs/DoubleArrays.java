import java.util.Arrays;

/** Numerical loops: a matrix product, successive over-relaxation and a spectral norm. */
public class DoubleArrays {
    static final int ROUNDS = 46;
    static final long EXPECTED = 4698153697702880455L;

    static double[][] matrix(int n, int seed) {
        double[][] m = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) m[i][j] = (i * seed + j) % 23 / 7.0;
        }
        return m;
    }

    static double[][] multiply(double[][] a, double[][] b) {
        int n = a.length;
        double[][] c = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                double sum = 0;
                for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }
        return c;
    }

    static void relax(double[][] grid, double omega, int sweeps) {
        for (int sweep = 0; sweep < sweeps; sweep++) {
            for (int i = 1; i < grid.length - 1; i++) {
                double[] above = grid[i - 1], row = grid[i], below = grid[i + 1];
                for (int j = 1; j < row.length - 1; j++) {
                    row[j] = omega / 4 * (above[j] + below[j] + row[j - 1] + row[j + 1]) + (1 - omega) * row[j];
                }
            }
        }
    }

    static double entry(int i, int j) {
        return 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1);
    }

    static double spectralNorm(int n) {
        double[] u = new double[n], v = new double[n];
        Arrays.fill(u, 1);
        double norm = 0;
        for (int step = 0; step < 10; step++) {
            norm = 0;
            for (int i = 0; i < n; i++) {
                v[i] = 0;
                for (int j = 0; j < n; j++) v[i] += entry(i, j) * u[j];
                norm += v[i] * v[i];
            }
            norm = Math.sqrt(norm);
            for (int i = 0; i < n; i++) u[i] = v[i] / norm;
        }
        return norm;
    }

    static long round() {
        double[][] product = multiply(matrix(80, 3), matrix(80, 5));
        relax(product, 1.25, 40);
        double sum = spectralNorm(120);
        for (double[] row : product) {
            for (double value : row) sum += value;
        }
        return Double.doubleToLongBits(sum);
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
