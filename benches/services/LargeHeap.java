/** Keeps some 500 MB of small objects alive, and replaces them at random. */
public class LargeHeap {
    record Node(Node next, long a, long b) {}

    static Node chain(int length) {
        Node node = null;
        for (int i = 0; i < length; i++) node = new Node(node, i, length);
        return node;
    }

    public static void main(String[] args) {
        Node[] chains = new Node[1_000_000];
        for (int i = 0; i < chains.length; i++) chains[i] = chain(16);
        long sum = 0;
        for (int i = 0, random = 1; i < 1_500_000; i++) {
            random = random * 1_103_515_245 + 12_345;
            int index = (random >>> 8) % chains.length;
            sum += chains[index].a();
            chains[index] = chain(8 + i % 17);
        }
        System.out.println(sum);
    }
}
