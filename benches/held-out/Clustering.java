/** Lloyd's k-means on points in six dimensions. */
public class Clustering {
    static final int ROUNDS = 70;
    static final long EXPECTED = 4691783545059686640L;

    static double squaredDistance(double[] p, double[] q) {
        double sum = 0;
        for (int d = 0; d < p.length; d++) {
            double difference = p[d] - q[d];
            sum += difference * difference;
        }
        return sum;
    }

    /** Moves each center to the mean of its points, and returns the error before the move. */
    static double improve(double[][] points, double[][] centres) {
        double[][] sums = new double[centres.length][centres[0].length];
        int[] members = new int[centres.length];
        double error = 0;
        for (double[] point : points) {
            int nearest = 0;
            double least = Double.POSITIVE_INFINITY;
            for (int c = 0; c < centres.length; c++) {
                double distance = squaredDistance(point, centres[c]);
                if (distance < least) {
                    least = distance;
                    nearest = c;
                }
            }
            error += least;
            members[nearest]++;
            for (int d = 0; d < point.length; d++) sums[nearest][d] += point[d];
        }
        for (int c = 0; c < centres.length; c++) {
            if (members[c] == 0) continue;
            for (int d = 0; d < sums[c].length; d++) centres[c][d] = sums[c][d] / members[c];
        }
        return error;
    }

    static long round() {
        double[][] points = new double[800][6], centres = new double[10][];
        for (int i = 0; i < points.length; i++) {
            for (int d = 0; d < 6; d++) points[i][d] = (i * i * (d + 3) + i * d) % 1009 / 100.0 + i % 7 * d;
        }
        for (int c = 0; c < centres.length; c++) centres[c] = points[c].clone();
        double error = 0;
        for (int pass = 0; pass < 12; pass++) error += improve(points, centres);
        return Double.doubleToLongBits(error);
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
