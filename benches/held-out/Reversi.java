/** A game of Reversi played by an alpha-beta search on both sides. */
public class Reversi {
    static final int ROUNDS = 140;
    static final long EXPECTED = 5537773740049219480L;

    // Ten cells a row, so that an empty border ends every line.
    static final int[] DIRECTIONS = {-11, -10, -9, -1, 1, 9, 10, 11};
    static final int DEPTH = 2;

    byte[] board = new byte[100];
    int chosen;
    long positions;

    int flips(int cell, int step, int player) {
        int count = 0;
        for (cell += step; board[cell] == -player; cell += step) count++;
        return board[cell] == player ? count : 0;
    }

    boolean isLegal(int cell, int player) {
        if (board[cell] != 0) return false;
        for (int step : DIRECTIONS) {
            if (flips(cell, step, player) > 0) return true;
        }
        return false;
    }

    void play(int cell, int player) {
        for (int step : DIRECTIONS) {
            for (int k = flips(cell, step, player); k > 0; k--) board[cell + k * step] = (byte) player;
        }
        board[cell] = (byte) player;
    }

    int score() {
        int score = 8 * (board[11] + board[18] + board[81] + board[88]);
        for (int cell = 11; cell <= 88; cell++) score += board[cell];
        return score;
    }

    int search(int player, int depth, int alpha, int beta) {
        positions++;
        if (depth == 0) return player * score();
        boolean moved = false;
        for (int row = 10; row <= 80; row += 10) {
            for (int cell = row + 1; cell <= row + 8; cell++) {
                if (!isLegal(cell, player)) continue;
                moved = true;
                byte[] saved = board.clone();
                play(cell, player);
                int value = -search(-player, depth - 1, -beta, -alpha);
                board = saved;
                if (value > alpha) {
                    alpha = value;
                    if (depth == DEPTH) chosen = cell;
                    if (alpha >= beta) return alpha;
                }
            }
        }
        return moved ? alpha : -search(-player, depth - 1, -beta, -alpha);
    }

    static long round() {
        Reversi game = new Reversi();
        game.board[45] = game.board[54] = 1;
        game.board[44] = game.board[55] = -1;
        long moves = 0;
        for (int player = 1, passes = 0; passes < 2; player = -player) {
            game.chosen = 0;
            game.search(player, DEPTH, -1000, 1000);
            if (game.chosen == 0) {
                passes++;
            } else {
                passes = 0;
                game.play(game.chosen, player);
                moves = moves * 31 + game.chosen;
            }
        }
        return moves + game.positions;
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
