import java.util.Random;
import java.util.function.DoubleBinaryOperator;

/** Fractals, physics and bookkeeping, mostly on objects. */
public class Simulations {
    static long mandelbrot(int rows) {
        long total = 0;
        for (int row = 0; row < rows; row++) {
            for (int col = 0; col < 80; col++) {
                double cr = col * 3.0 / 80 - 2.0, ci = row * 2.0 / rows - 1.0, zr = 0, zi = 0;
                int n = 0;
                while (n < 60 && zr * zr + zi * zi < 4.0) {
                    double t = zr * zr - zi * zi + cr;
                    zi = 2.0 * zr * zi + ci;
                    zr = t;
                    n++;
                }
                total += n;
            }
        }
        return total;
    }

    static class Particle {
        double x, y, vx, vy;

        void repel(Particle other) {
            double dx = x - other.x, dy = y - other.y;
            double force = 0.01 / (dx * dx + dy * dy + 0.1);
            vx += dx * force;
            vy += dy * force;
        }

        void move(double dt) {
            x += vx * dt;
            y += vy * dt;
            if (x < 0 || x > 10) vx = -vx;
            if (y < 0 || y > 10) vy = -vy;
        }
    }

    static long particles(int steps) {
        Particle[] all = new Particle[12];
        for (int i = 0; i < all.length; i++) {
            all[i] = new Particle();
            all[i].x = i * 0.8;
            all[i].y = i * i % 10;
        }
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < all.length; i++) {
                for (int j = 0; j < all.length; j++) {
                    if (i != j) all[i].repel(all[j]);
                }
            }
            for (Particle p : all) p.move(0.05);
        }
        return (long) (all[0].x * 1e9);
    }

    record Vector(double x, double y, double z) {
        Vector minus(Vector v) {
            return new Vector(x - v.x, y - v.y, z - v.z);
        }

        Vector times(double k) {
            return new Vector(x * k, y * k, z * k);
        }

        double dot(Vector v) {
            return x * v.x + y * v.y + z * v.z;
        }

        Vector unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    record Sphere(Vector centre, double radius) {
        double hit(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double b = offset.dot(direction), discriminant = b * b - offset.dot(offset) + radius * radius;
            return discriminant < 0 ? -1 : b - Math.sqrt(discriminant);
        }
    }

    static long rays(int rows) {
        Sphere[] scene = new Sphere[4];
        for (int i = 0; i < 4; i++) scene[i] = new Sphere(new Vector(i * 2 - 3, i % 2, 6 + i), 1.5);
        Vector eye = new Vector(0, 0, 0), light = new Vector(1, 1, -1).unit();
        long brightness = 0;
        for (int y = 0; y < rows; y++) {
            for (int x = 0; x < 64; x++) {
                Vector ray = new Vector(x / 64.0 - 0.5, (double) y / rows - 0.5, 1).unit();
                Sphere nearest = null;
                double distance = Double.MAX_VALUE;
                for (Sphere sphere : scene) {
                    double t = sphere.hit(eye, ray);
                    if (t > 0 && t < distance) {
                        distance = t;
                        nearest = sphere;
                    }
                }
                if (nearest == null) continue;
                Vector normal = ray.times(distance).minus(nearest.centre()).unit();
                brightness += (int) (255 * Math.max(0, normal.dot(light)));
            }
        }
        return brightness;
    }

    static double rungeKutta(DoubleBinaryOperator f, double t, double y, double h) {
        double k1 = f.applyAsDouble(t, y), k2 = f.applyAsDouble(t + h / 2, y + h / 2 * k1);
        double k3 = f.applyAsDouble(t + h / 2, y + h / 2 * k2), k4 = f.applyAsDouble(t + h, y + h * k3);
        return y + h * (k1 + 2 * k2 + 2 * k3 + k4) / 6;
    }

    static long growth(int steps) {
        double y = 0.1, h = 5.0 / steps, rate = 1.5;
        for (int i = 0; i < steps; i++) y = rungeKutta((t, p) -> rate * p * (1 - p) - 0.01 * t, i * h, y, h);
        return (long) (y * 1e9);
    }

    static class Account {
        private long balance = 1000;

        synchronized long getBalance() {
            return balance;
        }

        synchronized void deposit(long amount) {
            balance += amount;
        }

        boolean withdraw(long amount) {
            synchronized (this) {
                if (balance < amount) return false;
                balance -= amount;
                return true;
            }
        }
    }

    static long bank(int payments) {
        Account[] accounts = new Account[20];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
        Random random = new Random(7);
        for (int i = 0; i < payments; i++) {
            int amount = random.nextInt(300);
            if (accounts[i % 20].withdraw(amount)) accounts[amount % 20].deposit(amount);
        }
        return accounts[3].getBalance();
    }

    static class Image {
        private final int width, height;
        private final int[] pixels;

        Image(int width, int height) {
            this.width = width;
            this.height = height;
            pixels = new int[width * height];
        }

        int get(int x, int y) {
            return pixels[y * width + x];
        }

        void set(int x, int y, int colour) {
            if (x >= 0 && x < width && y >= 0 && y < height) pixels[y * width + x] = colour;
        }

        void line(int dx, int dy, int colour) {
            int error = 2 * dy - dx;
            for (int x = 0, y = 0; x <= dx; x++) {
                set(x, y, (get(x, y) + colour) / 2);
                if (error > 0) {
                    y++;
                    error -= 2 * dx;
                }
                error += 2 * dy;
            }
        }
    }

    static long lines(int n) {
        Image image = new Image(100, 100);
        for (int i = 0; i < n; i++) image.line(99, i % 99, i & 255);
        return image.get(50, 20);
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(mandelbrot(250));
        System.out.println(particles(1800));
        System.out.println(rays(350));
        System.out.println(growth(120_000));
        System.out.println(bank(140_000));
        System.out.println(lines(2400));
    }
}
