/** Linear algebra, stencils and transforms. */
public class Matrices {
    static final int N = 32;

    static long integerPowers(int rounds) {
        int[][] a = new int[N][N], b = new int[N][N];
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) a[i][j] = b[i][j] = i * 3 + j * j + (i == j ? 1 : 0);
        }
        while (rounds-- > 0) {
            int[][] c = new int[N][N];
            for (int i = 0; i < N; i++) {
                for (int j = 0; j < N; j++) {
                    for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
                }
            }
            a = c;
        }
        return a[3][5];
    }

    static long luFactors(int rounds) {
        double total = 0;
        double[][] m = new double[N][N];
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < N; i++) {
                for (int j = 0; j < N; j++) m[i][j] = (i * j * j + r + i) % 19 + 1.0 / (1 + i + j);
            }
            for (int col = 0; col < N; col++) {
                int pivot = col;
                for (int i = col + 1; i < N; i++) {
                    if (Math.abs(m[i][col]) > Math.abs(m[pivot][col])) pivot = i;
                }
                double[] top = m[pivot];
                m[pivot] = m[col];
                m[col] = top;
                for (int i = col + 1; i < N; i++) {
                    double[] row = m[i];
                    double factor = row[col] /= top[col];
                    for (int j = col + 1; j < row.length; j++) row[j] -= factor * top[j];
                }
            }
            total += m[8][8];
        }
        return (long) (total * 1e6);
    }

    static long heat(int steps) {
        int width = 40, height = 30;
        double[] now = new double[width * height], next = new double[width * height];
        now[15 * width + 20] = 1e9;
        for (int t = 0; t < steps; t++) {
            for (int y = 1; y < height - 1; y++) {
                for (int x = 1; x < width - 1; x++) {
                    int p = y * width + x;
                    next[p] = 0.6 * now[p] + 0.1 * (now[p - 1] + now[p + 1] + now[p - width] + now[p + width]);
                }
            }
            double[] swap = now;
            now = next;
            next = swap;
        }
        return (long) now[10 * width + 10];
    }

    static void fft(double[] re, double[] im, double[] cos, double[] sin) {
        int n = re.length;
        for (int size = n; size > 1; size >>= 1) {
            int half = size / 2, step = n / size;
            for (int start = 0; start < n; start += size) {
                for (int i = start, k = 0; i < start + half; i++, k += step) {
                    int j = i + half;
                    double dr = re[i] - re[j], di = im[i] - im[j];
                    re[i] += re[j];
                    im[i] += im[j];
                    re[j] = dr * cos[k] + di * sin[k];
                    im[j] = di * cos[k] - dr * sin[k];
                }
            }
        }
    }

    static long spectra(int rounds) {
        int n = 256;
        double[] re = new double[n], cos = new double[n], sin = new double[n];
        for (int i = 0; i < n; i++) {
            cos[i] = StrictMath.cos(2 * Math.PI * i / n);
            sin[i] = StrictMath.sin(2 * Math.PI * i / n);
        }
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < n; i++) re[i] = (i + r) % 11;
            fft(re, new double[n], cos, sin);
            sum += (long) (re[77] * 1000);
        }
        return sum;
    }

    static long sparseProduct(int rounds) {
        int n = 200;
        int[] rowStart = new int[n + 1], column = new int[n * 8];
        double[] value = new double[n * 8], x = new double[n];
        for (int i = 0; i <= n; i++) rowStart[i] = i * 8;
        for (int k = 0; k < column.length; k++) {
            column[k] = k * 37 % n;
            value[k] = 0.1 / (1 + k % 5);
        }
        for (int r = 0; r < rounds; r++) {
            for (int i = 0; i < n; i++) {
                double sum = 1.0;
                for (int k = rowStart[i]; k < rowStart[i + 1]; k++) sum += value[k] * x[column[k]];
                x[i] = sum;
            }
        }
        return (long) (x[7] * 1e9);
    }

    static final float[] TAPS = {0.02f, 0.08f, 0.12f, 0.18f, 0.2f, 0.18f, 0.12f, 0.08f, 0.02f};

    static long filter(int n) {
        float[] signal = new float[n];
        for (int i = 0; i < n; i++) signal[i] = (i % 50) * 0.5f;
        long level = 0;
        for (int i = TAPS.length; i < n; i++) {
            float sum = 0;
            for (int k = 0; k < TAPS.length; k++) sum += signal[i - k] * TAPS[k];
            level += (int) (sum * 100f);
        }
        return level;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(integerPowers(19));
        System.out.println(luFactors(64));
        System.out.println(heat(300));
        System.out.println(spectra(170));
        System.out.println(sparseProduct(390));
        System.out.println(filter(76_000));
    }
}
