/** Heaps, trees, tries, tables and lists written out. */
public class Structures {
    static int scramble(int i) {
        return i * 0x9e3779b1 >>> 12;
    }

    static class Heap {
        private final long[] items = new long[1024];
        private int size;

        void push(long item) {
            int i = size++;
            while (i > 0 && items[(i - 1) / 2] > item) {
                items[i] = items[(i - 1) / 2];
                i = (i - 1) / 2;
            }
            items[i] = item;
        }

        long pop() {
            long top = items[0], last = items[--size];
            int i = 0;
            while (2 * i + 1 < size) {
                int child = 2 * i + 1;
                if (child + 1 < size && items[child + 1] < items[child]) child++;
                if (last <= items[child]) break;
                items[i] = items[child];
                i = child;
            }
            items[i] = last;
            return top;
        }
    }

    static long heap(int n) {
        Heap heap = new Heap();
        long now = 0;
        for (int i = 0; i < n; i++) {
            heap.push(now + scramble(i));
            if (heap.size > 500) now = heap.pop();
        }
        return now;
    }

    static class Node {
        int key, height = 1;
        Node left, right;

        Node(int key) {
            this.key = key;
        }
    }

    static int height(Node node) {
        return node == null ? 0 : node.height;
    }

    static Node measure(Node node) {
        node.height = 1 + Math.max(height(node.left), height(node.right));
        return node;
    }

    static Node rotateLeft(Node node) {
        Node top = node.right;
        node.right = top.left;
        top.left = measure(node);
        return measure(top);
    }

    static Node rotateRight(Node node) {
        Node top = node.left;
        node.left = top.right;
        top.right = measure(node);
        return measure(top);
    }

    static Node insert(Node node, int key) {
        if (node == null) return new Node(key);
        if (key < node.key) node.left = insert(node.left, key);
        else if (key > node.key) node.right = insert(node.right, key);
        int balance = height(node.left) - height(node.right);
        if (balance > 1) {
            if (key > node.left.key) node.left = rotateLeft(node.left);
            return rotateRight(node);
        }
        if (balance < -1) {
            if (key < node.right.key) node.right = rotateRight(node.right);
            return rotateLeft(node);
        }
        return measure(node);
    }

    static boolean contains(Node node, int key) {
        while (node != null && node.key != key) node = key < node.key ? node.left : node.right;
        return node != null;
    }

    static long avlTree(int n) {
        Node root = null;
        int hits = 0;
        for (int i = 0; i < n; i++) {
            root = insert(root, scramble(i) % 5000);
            if (contains(root, i % 5000)) hits++;
        }
        return hits;
    }

    static class Trie {
        final Trie[] children = new Trie[8];
        int count;
    }

    static long trie(int n) {
        Trie root = new Trie();
        long sum = 0;
        for (int i = 0; i < n; i++) {
            Trie node = root;
            for (int rest = scramble(i) & 0x7fff; rest > 0; rest >>= 3) {
                int digit = rest & 7;
                if (node.children[digit] == null) node.children[digit] = new Trie();
                node = node.children[digit];
                node.count++;
            }
            sum += node.count;
        }
        return sum;
    }

    static class Counter {
        private final int[] keys = new int[4096], values = new int[4096];
        private final boolean[] used = new boolean[4096];

        int increment(int key) {
            int mask = keys.length - 1, slot = (key * 31 ^ key >>> 5) & mask;
            while (used[slot] && keys[slot] != key) slot = (slot + 1) & mask;
            used[slot] = true;
            keys[slot] = key;
            return ++values[slot];
        }
    }

    static long openAddressing(int n) {
        Counter counter = new Counter();
        long sum = 0;
        for (int i = 0; i < n; i++) sum += counter.increment(scramble(i % 2500));
        return sum;
    }

    static class Link<T> {
        final T value;
        Link<T> next;

        Link(T value, Link<T> next) {
            this.value = value;
            this.next = next;
        }
    }

    static <T> Link<T> reverse(Link<T> list) {
        Link<T> done = null;
        while (list != null) {
            Link<T> next = list.next;
            list.next = done;
            done = list;
            list = next;
        }
        return done;
    }

    static long linkedLists(int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            Link<Integer> list = null;
            for (int i = 0; i < 200; i++) list = new Link<>(i + r, list);
            for (Link<Integer> link = reverse(list); link != null; link = link.next) sum += link.value;
        }
        return sum;
    }

    static long fenwick(int n) {
        long[] tree = new long[1025];
        long sum = 0;
        for (int k = 0; k < n; k++) {
            for (int i = 1 + scramble(k) % 1024; i < tree.length; i += i & -i) tree[i] += k;
            for (int i = k & 1023; i > 0; i -= i & -i) sum += tree[i];
        }
        return sum;
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(heap(31_000));
        System.out.println(avlTree(15_000));
        System.out.println(trie(93_000));
        System.out.println(openAddressing(190_000));
        System.out.println(linkedLists(1000));
        System.out.println(fenwick(66_000));
    }
}
