/** Dense, sparse, enum and string switches: a small stack machine and a tokenizer. */
public class Switches {
    static final int ROUNDS = 141;
    static final long EXPECTED = -1493125731498808552L;

    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MUL = 4, REM = 5, LESS = 6, JUMP_IF = 7, HALT = 8;

    /** Computes total = (total * 31 + i) % 1000003 for each i below 10000. */
    static final int[] PROGRAM = {
        LOAD, 1, PUSH, 31, MUL, LOAD, 0, ADD, PUSH, 1_000_003, REM, STORE, 1,
        LOAD, 0, PUSH, 1, ADD, STORE, 0, LOAD, 0, PUSH, 10_000, LESS, JUMP_IF, 0, HALT,
    };

    static int execute(int[] code) {
        int[] stack = new int[8], variables = new int[2];
        int pc = 0, sp = 0;
        while (true) {
            switch (code[pc++]) {
                case PUSH: stack[sp++] = code[pc++]; break;
                case LOAD: stack[sp++] = variables[code[pc++]]; break;
                case STORE: variables[code[pc++]] = stack[--sp]; break;
                case ADD: sp--; stack[sp - 1] += stack[sp]; break;
                case MUL: sp--; stack[sp - 1] *= stack[sp]; break;
                case REM: sp--; stack[sp - 1] %= stack[sp]; break;
                case LESS: sp--; stack[sp - 1] = stack[sp - 1] < stack[sp] ? 1 : 0; break;
                case JUMP_IF: pc = stack[--sp] != 0 ? code[pc] : pc + 1; break;
                case HALT: return variables[1];
                default: throw new IllegalStateException("bad opcode at " + (pc - 1));
            }
        }
    }

    enum Kind { SPACE, DIGIT, OPERATOR, BRACKET, LETTER }

    static Kind classify(char c) {
        return switch (c) {
            case ' ', '\n', '\t' -> Kind.SPACE;
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> Kind.DIGIT;
            case '+', '-', '*', '=', '<', ';' -> Kind.OPERATOR;
            case '(', ')', '{', '}' -> Kind.BRACKET;
            default -> Kind.LETTER;
        };
    }

    static int keyword(String word) {
        return switch (word) {
            case "if" -> 3;
            case "else" -> 5;
            case "while" -> 7;
            case "return" -> 11;
            default -> 1;
        };
    }

    static final String SOURCE = "while (n < 100) { if (n) n = n * 3 + 1; else return total - 42; }\n";
    static final char[] CHARACTERS = SOURCE.toCharArray();
    static final String[] WORDS = SOURCE.split(" ");

    static long round() {
        long sum = execute(PROGRAM);
        for (int pass = 0; pass < 1500; pass++) {
            for (char c : CHARACTERS) {
                switch (classify(c)) {
                    case DIGIT -> sum = sum * 10 + c;
                    case OPERATOR -> sum ^= c;
                    case BRACKET -> sum -= 3;
                    case LETTER -> sum++;
                    case SPACE -> { }
                }
            }
            for (String word : WORDS) sum += keyword(word);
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
