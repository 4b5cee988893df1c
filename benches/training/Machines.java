import java.util.ArrayDeque;
import java.util.Queue;

/** Interpreters, automata and a scheduler. */
public class Machines {
    static class Cpu {
        static final int SET = 0, ADD = 1, XOR = 2, LOAD = 3, STORE = 4, DECREMENT = 5, BRANCH = 6;
        final int[] registers = new int[4], memory = new int[64];
        int pc;

        int run(int[] code) {
            pc = 0;
            while (pc < code.length) {
                int op = code[pc++], a = code[pc++], b = code[pc++];
                switch (op) {
                    case SET -> registers[a] = b;
                    case ADD -> registers[a] += registers[b];
                    case XOR -> registers[a] ^= registers[b];
                    case LOAD -> registers[a] = memory[registers[b] & 63];
                    case STORE -> memory[registers[b] & 63] = registers[a];
                    case DECREMENT -> registers[a] -= b;
                    case BRANCH -> pc = registers[a] > 0 ? b : pc;
                    default -> throw new IllegalStateException();
                }
            }
            return registers[1];
        }
    }

    static long registerMachine(int n) {
        return new Cpu().run(new int[] {0, 0, n, 3, 2, 1, 1, 1, 0, 2, 1, 2, 4, 1, 0, 5, 0, 1, 6, 0, 3});
    }

    static long tapeMachine(int rounds) {
        char[] program = "++++++++[>++++++[>+++>+<<-]<-]>>[>+<-]".toCharArray();
        byte[] tape = new byte[8];
        long steps = 0;
        for (int r = 0; r < rounds; r++) {
            for (int pc = 0, head = 0; pc < program.length; pc++, steps++) {
                switch (program[pc]) {
                    case '+' -> tape[head]++;
                    case '-' -> tape[head]--;
                    case '>' -> head++;
                    case '<' -> head--;
                    case ']' -> {
                        int depth = tape[head] != 0 ? 1 : 0;
                        while (depth > 0) {
                            char c = program[--pc];
                            if (c == ']') depth++;
                            else if (c == '[') depth--;
                        }
                    }
                    default -> {}
                }
            }
        }
        return steps + tape[3];
    }

    interface Term {
        long evaluate(long[] variables);
    }

    record Literal(long value) implements Term {
        public long evaluate(long[] variables) {
            return value;
        }
    }

    record Variable(int index) implements Term {
        public long evaluate(long[] variables) {
            return variables[index];
        }
    }

    enum Operator { PLUS, MINUS, TIMES }

    record Binary(Operator operator, Term left, Term right) implements Term {
        public long evaluate(long[] variables) {
            long a = left.evaluate(variables), b = right.evaluate(variables);
            return switch (operator) {
                case PLUS -> a + b;
                case MINUS -> a - b;
                case TIMES -> a * b;
            };
        }
    }

    static Term term(int depth, int id) {
        if (depth == 0) return id % 3 == 0 ? new Literal(id) : new Variable(id & 1);
        return new Binary(Operator.values()[id % 3], term(depth - 1, 2 * id), term(depth - 1, 2 * id + 1));
    }

    static long treeWalker(int n) {
        Term term = term(5, 1);
        long[] variables = new long[2];
        for (int i = 0; i < n; i++) {
            variables[0] = i;
            variables[1] += term.evaluate(variables);
        }
        return variables[1];
    }

    static long life(int generations) {
        int n = 24;
        boolean[][] cells = new boolean[n][n];
        for (int i = 0; i < n * n; i++) cells[i / n][i % n] = i * i % 29 < 10;
        long births = 0;
        for (int g = 0; g < generations; g++) {
            boolean[][] next = new boolean[n][n];
            for (int y = 0; y < n; y++) {
                for (int x = 0; x < n; x++) {
                    int around = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            if ((dx != 0 || dy != 0) && cells[(y + dy + n) % n][(x + dx + n) % n]) around++;
                        }
                    }
                    next[y][x] = around == 3 || around == 2 && cells[y][x];
                    if (next[y][x] && !cells[y][x]) births++;
                }
            }
            cells = next;
        }
        return births;
    }

    static final int[][] TRANSITIONS = {{1, 0, 2}, {1, 3, 0}, {0, 2, 3}, {2, 1, 0}};

    static long automaton(int rounds) {
        byte[] input = new byte[500];
        for (int i = 0; i < input.length; i++) input[i] = (byte) (i * i % 7 % 3);
        int state = 0, accepted = 0;
        for (int r = 0; r < rounds; r++) {
            for (int i = 0, n = input.length; i < n; ++i) {
                state = TRANSITIONS[state][input[i]];
                if (state == 3) ++accepted;
            }
        }
        return accepted;
    }

    abstract static class Task {
        protected int remaining;

        abstract int slice();

        boolean step() {
            remaining -= slice();
            return remaining > 0;
        }
    }

    static class Batch extends Task {
        int slice() {
            return 5;
        }
    }

    static class Interactive extends Task {
        private int bursts;

        int slice() {
            return ++bursts % 4;
        }
    }

    static long scheduler(int jobs) {
        Queue<Task> ready = new ArrayDeque<>();
        long switches = 0;
        for (int i = 0; i < jobs; i++) {
            Task task = i % 3 == 0 ? new Interactive() : new Batch();
            task.remaining = 10 + i % 30;
            ready.add(task);
            while (ready.size() > 8) {
                Task current = ready.poll();
                if (current.step()) ready.add(current);
                if (current instanceof Interactive) switches++;
            }
        }
        return switches;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(registerMachine(50_000));
        System.out.println(tapeMachine(340));
        System.out.println(treeWalker(17_000));
        System.out.println(life(94));
        System.out.println(automaton(1800));
        System.out.println(scheduler(12_000));
    }
}
