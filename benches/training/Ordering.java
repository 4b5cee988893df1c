import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/** Sorting, selecting and searching. */
public class Ordering {
    static long state = 42;

    static int[] numbers(int n) {
        int[] a = new int[n];
        for (int i = 0; i < n; i++) {
            state = state * 48271 % 2147483647;
            a[i] = (int) state;
        }
        return a;
    }

    static long bubble(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            int[] a = numbers(100);
            for (int i = 0; i < a.length - 1; i++) {
                for (int j = 0; j < a.length - 1 - i; j++) {
                    if (a[j] > a[j + 1]) {
                        int temp = a[j];
                        a[j] = a[j + 1];
                        a[j + 1] = temp;
                    }
                }
            }
            sum += a[50];
        }
        return sum;
    }

    static long shell(int n) {
        int[] a = numbers(n);
        for (int gap = n / 3; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
            for (int i = gap; i < n; i++) {
                int value = a[i], j = i;
                while (j >= gap && a[j - gap] > value) {
                    a[j] = a[j - gap];
                    j -= gap;
                }
                a[j] = value;
            }
        }
        return a[n / 2];
    }

    static long radix(int n) {
        int[] a = numbers(n), b = new int[n];
        for (int shift = 0; shift < 32; shift += 8) {
            int[] count = new int[256];
            for (int value : a) count[value >> shift & 255]++;
            for (int i = 1; i < 256; i++) count[i] += count[i - 1];
            for (int i = n - 1; i >= 0; i--) b[--count[a[i] >> shift & 255]] = a[i];
            System.arraycopy(b, 0, a, 0, n);
        }
        return a[n / 2];
    }

    static int select(int[] a, int low, int high, int k) {
        if (low >= high) return a[k];
        int pivot = a[low + (high - low) / 2], i = low, j = high;
        do {
            while (a[i] < pivot) i++;
            while (a[j] > pivot) j--;
            if (i <= j) {
                int t = a[i];
                a[i++] = a[j];
                a[j--] = t;
            }
        } while (i <= j);
        return k <= j ? select(a, low, j, k) : k >= i ? select(a, i, high, k) : a[k];
    }

    static long medians(int rounds) {
        int[] a = numbers(1000);
        long sum = 0;
        for (int r = 0; r < rounds; r++) sum += select(a.clone(), 0, a.length - 1, r * 37 % a.length);
        return sum;
    }

    static int search(int[] sorted, int key) {
        int lo = 0, hi = sorted.length - 1;
        while (lo <= hi) {
            int mid = (lo + hi) >>> 1;
            if (sorted[mid] < key) lo = mid + 1;
            else if (sorted[mid] > key) hi = mid - 1;
            else return mid;
        }
        return -1;
    }

    static long binarySearches(int n) {
        int[] sorted = new int[2000];
        for (int i = 0; i < sorted.length; i++) sorted[i] = 3 * i;
        long sum = 0;
        for (int i = 0; i < n; i++) sum += search(sorted, i * 7 % 6000);
        return sum;
    }

    record Player(int team, int score) {}

    static long rankings(int n) {
        List<Player> players = new ArrayList<>();
        for (int value : numbers(n)) players.add(new Player(value % 50, value % 9973));
        players.sort(Comparator.comparingInt(Player::score).thenComparingInt(Player::team));
        TreeMap<Integer, Integer> totals = new TreeMap<>();
        for (Player p : players) totals.put(p.team(), totals.getOrDefault(p.team(), 0) + p.score());
        return totals.hashCode() + players.stream().filter(p -> p.team() % 2 == 0).mapToLong(Player::score).sum();
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(bubble(110));
        System.out.println(shell(27_000));
        System.out.println(radix(80_000));
        System.out.println(medians(530));
        System.out.println(binarySearches(56_000));
        System.out.println(rankings(11_000));
    }
}
