/** Short-lived trees, lists and value objects beside one long-lived tree. */
public class Allocation {
    static final int ROUNDS = 110;
    static final long EXPECTED = 604019349L;

    static final class Tree {
        final Tree left, right;

        Tree(Tree left, Tree right) {
            this.left = left;
            this.right = right;
        }

        static Tree grow(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(grow(depth - 1), grow(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    record Cell(int value, Cell next) {}

    record Point(long x, long y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    static long round() {
        Tree longLived = Tree.grow(14);
        long sum = 0;
        for (int depth = 4; depth <= 12; depth += 4) {
            for (int i = 0; i < 1 << (14 - depth); i++) sum += Tree.grow(depth).size();
        }
        Cell list = null, reversed = null;
        for (int i = 0; i < 20_000; i++) list = new Cell(i, list);
        for (Cell cell = list; cell != null; cell = cell.next()) reversed = new Cell(cell.value() * 3, reversed);
        Point position = new Point(0, 0);
        for (Cell cell = reversed; cell != null; cell = cell.next()) position = position.plus(new Point(cell.value(), 1));
        return (sum + longLived.size()) * 31 + position.x() + position.y();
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
