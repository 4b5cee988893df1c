/** A hot loop with call sites that see one, two and ten classes. */
public class Shapes {
    interface Shape { int sides(); }
    record Line() implements Shape { public int sides() { return 1; } }
    record Angle() implements Shape { public int sides() { return 2; } }
    record Triangle() implements Shape { public int sides() { return 3; } }
    record Square() implements Shape { public int sides() { return 4; } }
    record Pentagon() implements Shape { public int sides() { return 5; } }
    static class Stroke implements Shape { public int sides() { return 1; } }
    static class Corner implements Shape { public int sides() { return 2; } }
    static class Wedge implements Shape { public int sides() { return 3; } }
    static class Kite implements Shape { public int sides() { return 4; } }
    static class House implements Shape { public int sides() { return 5; } }

    static int count(Shape[] shapes, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += shapes[0].sides();
            sum += shapes[i % 2].sides();
            sum += shapes[i % 10].sides();
        }
        return sum;
    }

    static double scale(int whole, long large, double factor, String label) {
        return (whole - 7 + large + label.length()) * factor;
    }

    public static void main(String[] args) {
        Shape[] shapes = {
            new Line(), new Angle(), new Triangle(), new Square(), new Pentagon(),
            new Stroke(), new Corner(), new Wedge(), new Kite(), new House(),
        };
        System.out.println(count(shapes, Integer.parseInt(args[0])));
        System.out.println(scale(-3, 1L << 40, 0.5, "four"));
    }
}
