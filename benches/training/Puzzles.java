/** Dynamic programming, permutations and backtracking. */
public class Puzzles {
    static long knapsack(int items) {
        int capacity = 500;
        int[] best = new int[capacity + 1];
        for (int item = 0; item < items; item++) {
            int weight = 5 + item * 7 % 40, value = item * 31 % 97;
            for (int w = capacity; w >= weight; w--) best[w] = Math.max(best[w], best[w - weight] + value);
        }
        return best[capacity];
    }

    static long coinChange(int coins) {
        long[] ways = new long[1000];
        ways[0] = 1;
        for (int c = 0; c < coins; c++) {
            int coin = 1 + c % 50;
            for (int sum = coin; sum < ways.length; sum++) ways[sum] = (ways[sum] + ways[sum - coin]) % 998244353;
        }
        return ways[ways.length - 1];
    }

    static void swap(int[] a, int i, int j) {
        int tmp = a[i];
        a[i] = a[j];
        a[j] = tmp;
    }

    static boolean nextPermutation(int[] a) {
        int i = a.length - 2;
        while (i >= 0 && a[i] >= a[i + 1]) i--;
        if (i < 0) return false;
        int j = a.length - 1;
        while (a[j] <= a[i]) j--;
        swap(a, i, j);
        for (int lo = i + 1, hi = a.length - 1; lo < hi; lo++, hi--) swap(a, lo, hi);
        return true;
    }

    static long permutations(int limit) {
        int[] a = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
        long sum = 0;
        for (int n = 0; n < limit && nextPermutation(a); n++) sum += a[9] * a[6];
        return sum;
    }

    static int[][] board;

    static boolean allowed(int row, int col, int digit) {
        for (int i = 0; i < 9; i++) {
            if (board[row][i] == digit || board[i][col] == digit) return false;
            if (board[row / 3 * 3 + i / 3][col / 3 * 3 + i % 3] == digit) return false;
        }
        return true;
    }

    static boolean solve(int row, int col) {
        if (row == 9) return true;
        if (col == 9) return solve(row + 1, 0);
        if (board[row][col] != 0) return solve(row, col + 1);
        for (int digit = 1; digit <= 9; digit++) {
            if (allowed(row, col, digit)) {
                board[row][col] = digit;
                if (solve(row, col + 1)) return true;
                board[row][col] = 0;
            }
        }
        return false;
    }

    static long sudoku(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            board = new int[9][9];
            board[0][r % 9] = 1 + r % 4;
            if (solve(0, 0)) sum += board[8][8];
        }
        return sum;
    }

    static long moves;

    static void hanoi(int disks, int from, int to, int via) {
        if (disks == 0) return;
        hanoi(disks - 1, from, via, to);
        moves += to;
        hanoi(disks - 1, via, to, from);
    }

    static long towers(int rounds) {
        for (int r = 0; r < rounds; r++) hanoi(10, 0, 2, 1);
        return moves;
    }

    static int binomial(int n, int k) {
        if (k == 0 || k == n) return 1;
        return binomial(n - 1, k - 1) + binomial(n - 1, k);
    }

    static long choices(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) sum += binomial(13, 4 + r % 5);
        return sum;
    }

    static long salesman(int rounds) {
        final int n = 8;
        int[][] cost = new int[1 << n][n];
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            for (int mask = 1; mask < 1 << n; mask++) {
                for (int last = 0; last < n; last++) {
                    if ((mask & 1 << last) == 0) continue;
                    int rest = mask ^ 1 << last, best = rest == 0 ? 0 : Integer.MAX_VALUE;
                    for (int from = 0; from < n; from++) {
                        if ((rest >> from & 1) != 0) best = Math.min(best, cost[rest][from] + (from * last + r) % 23);
                    }
                    cost[mask][last] = best;
                }
            }
            sum += cost[(1 << n) - 1][0];
        }
        return sum;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(knapsack(1300));
        System.out.println(coinChange(770));
        System.out.println(permutations(140_000));
        System.out.println(sudoku(38));
        System.out.println(towers(590));
        System.out.println(choices(460));
        System.out.println(salesman(70));
    }
}
