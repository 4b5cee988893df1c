import java.util.Arrays;

/** Quicksort, merge sort and heapsort written out, and the library's sorts of ints and of objects. */
public class Sorting {
    static final int ROUNDS = 70;
    static final long EXPECTED = -7992580669915355490L;

    static void swap(int[] a, int i, int j) {
        int t = a[i];
        a[i] = a[j];
        a[j] = t;
    }

    static void quicksort(int[] a, int low, int high) {
        if (low >= high) return;
        int pivot = a[(low + high) >>> 1], i = low, j = high;
        while (i <= j) {
            while (a[i] < pivot) i++;
            while (a[j] > pivot) j--;
            if (i <= j) swap(a, i++, j--);
        }
        quicksort(a, low, j);
        quicksort(a, i, high);
    }

    static void mergeSort(int[] a, int[] scratch, int from, int to) {
        if (to - from < 2) return;
        int middle = (from + to) >>> 1;
        mergeSort(a, scratch, from, middle);
        mergeSort(a, scratch, middle, to);
        int i = from, j = middle;
        for (int k = from; k < to; k++) scratch[k] = j >= to || i < middle && a[i] <= a[j] ? a[i++] : a[j++];
        System.arraycopy(scratch, from, a, from, to - from);
    }

    static void siftDown(int[] a, int parent, int end) {
        for (int child; (child = 2 * parent + 1) < end; parent = child) {
            if (child + 1 < end && a[child] < a[child + 1]) child++;
            if (a[parent] >= a[child]) return;
            swap(a, parent, child);
        }
    }

    static void heapsort(int[] a) {
        for (int i = a.length / 2 - 1; i >= 0; i--) siftDown(a, i, a.length);
        for (int end = a.length - 1; end > 0; end--) {
            swap(a, 0, end);
            siftDown(a, 0, end);
        }
    }

    record Entry(int key, int position) {}

    static long round() {
        int[] data = new int[10_000];
        int seed = 42;
        for (int i = 0; i < data.length; i++) {
            seed = seed * 1_103_515_245 + 12_345;
            data[i] = seed >>> 8;
        }
        int[] quick = data.clone(), merged = data.clone(), heaped = data.clone(), library = data.clone();
        quicksort(quick, 0, quick.length - 1);
        mergeSort(merged, new int[merged.length], 0, merged.length);
        heapsort(heaped);
        Arrays.sort(library);
        Entry[] entries = new Entry[2000];
        for (int i = 0; i < entries.length; i++) entries[i] = new Entry(data[i], i);
        Arrays.sort(entries, (a, b) -> Integer.compare(a.key(), b.key()));
        long sum = 0;
        for (int i = 0; i < data.length; i++) sum = sum * 31 + quick[i] + 3L * merged[i] + 5L * heaped[i] + 7L * library[i];
        for (Entry entry : entries) sum = sum * 31 + entry.position();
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
