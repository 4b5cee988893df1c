/** Bodies under gravity: floating-point arithmetic on the fields of objects. */
public class NBody {
    static final int ROUNDS = 72;
    static final long EXPECTED = 4595711277285109413L;

    static final class Body {
        double x, y, z, vx, vy, vz;
        final double mass;

        Body(double radius, double tilt, double mass) {
            x = radius;
            z = tilt;
            vy = radius == 0 ? 0 : Math.sqrt(40 / radius);
            this.mass = mass;
        }

        void move(double dt) {
            x += dt * vx;
            y += dt * vy;
            z += dt * vz;
        }

        double kineticEnergy() {
            return 0.5 * mass * (vx * vx + vy * vy + vz * vz);
        }
    }

    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                double squared = dx * dx + dy * dy + dz * dz;
                double pull = dt / (squared * Math.sqrt(squared));
                a.vx -= dx * b.mass * pull;
                a.vy -= dy * b.mass * pull;
                a.vz -= dz * b.mass * pull;
                b.vx += dx * a.mass * pull;
                b.vy += dy * a.mass * pull;
                b.vz += dz * a.mass * pull;
            }
        }
        for (Body body : bodies) body.move(dt);
    }

    static long round() {
        Body[] bodies = {
            new Body(0, 0, 40), new Body(5.2, 0.1, 0.04), new Body(9.5, -0.4, 0.011),
            new Body(19.2, 0.2, 0.002), new Body(30.1, 0.2, 0.002),
        };
        for (int step = 0; step < 10_000; step++) advance(bodies, 0.01);
        double energy = 0;
        for (Body body : bodies) energy += body.kineticEnergy();
        return Double.doubleToLongBits(energy);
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
