import java.util.ArrayList;
import java.util.List;

/** Peeling a cloud of points, hull by hull, with Andrew's monotone chain. */
public class ConvexHulls {
    static final int ROUNDS = 55;
    static final long EXPECTED = -278553364516827154L;

    static class Point {
        final int x, y;
        boolean peeled;

        Point(int x, int y) {
            this.x = x;
            this.y = y;
        }
    }

    static long cross(Point o, Point a, Point b) {
        return (long) (a.x - o.x) * (b.y - o.y) - (long) (a.y - o.y) * (b.x - o.x);
    }

    /** Marks the hull of points ordered by x, and returns twice its area. */
    static long peel(List<Point> points) {
        Point[] hull = new Point[2 * points.size()];
        int size = 0;
        for (Point p : points) {
            while (size >= 2 && cross(hull[size - 2], hull[size - 1], p) <= 0) size--;
            hull[size++] = p;
        }
        int lower = size;
        for (int i = points.size() - 2; i >= 0; i--) {
            Point p = points.get(i);
            while (size > lower && cross(hull[size - 2], hull[size - 1], p) <= 0) size--;
            hull[size++] = p;
        }
        long area = 0;
        for (int i = 1; i < size; i++) {
            hull[i].peeled = true;
            area += cross(hull[0], hull[i - 1], hull[i]);
        }
        return area;
    }

    static long round() {
        List<Point> points = new ArrayList<>();
        for (int i = 0; i < 1200; i++) points.add(new Point(i * 9, i * i * 131 % 10007));
        long checksum = 0;
        while (points.size() >= 3) {
            checksum = checksum * 31 + peel(points);
            points.removeIf(p -> p.peeled);
        }
        return checksum;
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
