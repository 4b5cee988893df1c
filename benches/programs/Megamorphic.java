import java.util.Random;

/** Call sites with many receivers: an expression tree behind an interface, and shapes behind a class. */
public class Megamorphic {
    static final int ROUNDS = 85;
    static final long EXPECTED = -3007062938144272840L;

    interface Expr { int eval(int[] variables); }
    record Constant(int value) implements Expr { public int eval(int[] v) { return value; } }
    record Variable(int index) implements Expr { public int eval(int[] v) { return v[index]; } }
    record Negate(Expr operand) implements Expr { public int eval(int[] v) { return -operand.eval(v); } }
    record Add(Expr a, Expr b) implements Expr { public int eval(int[] v) { return a.eval(v) + b.eval(v); } }
    record Times(Expr a, Expr b) implements Expr { public int eval(int[] v) { return a.eval(v) * b.eval(v); } }
    record Xor(Expr a, Expr b) implements Expr { public int eval(int[] v) { return a.eval(v) ^ b.eval(v); } }
    record IfOdd(Expr test, Expr then, Expr otherwise) implements Expr {
        public int eval(int[] v) { return (test.eval(v) & 1) != 0 ? then.eval(v) : otherwise.eval(v); }
    }

    abstract static class Shape {
        private final int size;
        Shape(int size) { this.size = size; }
        int size() { return size; }
        abstract int area();
        int corners() { return 4; }
    }
    static class Square extends Shape {
        Square(int size) { super(size); }
        @Override int area() { return size() * size(); }
    }
    static class Frame extends Square {
        Frame(int size) { super(size); }
        @Override int area() { return super.area() - 4; }
        @Override int corners() { return 8; }
    }
    static class Triangle extends Shape {
        Triangle(int size) { super(size); }
        @Override int area() { return size() * size() / 2; }
        @Override int corners() { return 3; }
    }
    static class Disc extends Shape {
        Disc(int size) { super(size); }
        @Override int area() { return size() * size() * 22 / 7; }
        @Override int corners() { return 0; }
    }
    static class Strip extends Shape {
        Strip(int size) { super(size); }
        @Override int area() { return size(); }
    }

    static Expr expression(Random random, int depth) {
        if (depth == 0) return random.nextBoolean() ? new Constant(random.nextInt(99)) : new Variable(random.nextInt(2));
        Expr a = expression(random, depth - 1), b = expression(random, depth - 1);
        return switch (random.nextInt(5)) {
            case 0 -> new Add(a, new Negate(b));
            case 1 -> new Add(a, b);
            case 2 -> new Times(a, b);
            case 3 -> new Xor(a, b);
            default -> new IfOdd(new Variable(1), a, b);
        };
    }

    static Shape shape(int kind, int size) {
        return switch (kind) {
            case 0 -> new Square(size);
            case 1 -> new Frame(size);
            case 2 -> new Triangle(size);
            case 3 -> new Disc(size);
            default -> new Strip(size);
        };
    }

    static long round() {
        Random random = new Random(7);
        Expr expr = expression(random, 8);
        long sum = 0;
        for (int i = 0; i < 1500; i++) sum = sum * 31 + expr.eval(new int[] {i, i / 3});
        Shape[] shapes = new Shape[500];
        for (int i = 0; i < shapes.length; i++) shapes[i] = shape(random.nextInt(5), i);
        for (int pass = 0; pass < 200; pass++) {
            for (Shape shape : shapes) sum += shape.area() + shape.corners();
        }
        return sum;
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
