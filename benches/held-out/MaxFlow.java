import java.util.Arrays;

/** Dinic's maximum flow through a layered network of edge objects. */
public class MaxFlow {
    static final int ROUNDS = 70;
    static final long EXPECTED = 4877016560L;

    static class Edge {
        int to, capacity;
        Edge reverse, next;
    }

    final Edge[] first, current;
    final int[] level;

    MaxFlow(int nodes) {
        first = new Edge[nodes];
        current = new Edge[nodes];
        level = new int[nodes];
    }

    Edge link(int from, int to) {
        Edge edge = new Edge();
        edge.to = to;
        edge.next = first[from];
        return first[from] = edge;
    }

    void connect(int from, int to, int capacity) {
        Edge forward = link(from, to);
        forward.capacity = capacity;
        forward.reverse = link(to, from);
        forward.reverse.reverse = forward;
    }

    boolean assignLevels(int source, int sink) {
        Arrays.fill(level, -1);
        int[] queue = new int[level.length];
        queue[0] = source;
        level[source] = 0;
        for (int head = 0, tail = 1; head < tail; head++) {
            int node = queue[head];
            for (Edge e = first[node]; e != null; e = e.next) {
                if (e.capacity > 0 && level[e.to] < 0) {
                    level[e.to] = level[node] + 1;
                    queue[tail++] = e.to;
                }
            }
        }
        return level[sink] >= 0;
    }

    int augment(int node, int sink, int limit) {
        if (node == sink) return limit;
        for (Edge e = current[node]; e != null; e = current[node] = e.next) {
            if (e.capacity == 0 || level[e.to] != level[node] + 1) continue;
            int sent = augment(e.to, sink, Math.min(limit, e.capacity));
            if (sent > 0) {
                e.capacity -= sent;
                e.reverse.capacity += sent;
                return sent;
            }
        }
        return 0;
    }

    static long round() {
        int width = 50, inner = width * 30, source = inner, sink = inner + 1;
        MaxFlow network = new MaxFlow(inner + 2);
        for (int i = 0; i < width; i++) {
            network.connect(source, i, 1000);
            network.connect(inner - 1 - i, sink, 1000);
        }
        for (int node = 0; node < inner - width; node++) {
            for (int k = 1; k <= 4; k++) {
                int mixed = (node * 4 + k) * (node + 7919) % 10007;
                network.connect(node, (node / width + 1) * width + mixed % width, 1 + mixed % 97);
            }
        }
        long flow = 0, paths = 0;
        while (network.assignLevels(source, sink)) {
            System.arraycopy(network.first, 0, network.current, 0, inner + 2);
            for (int sent; (sent = network.augment(source, sink, Integer.MAX_VALUE)) > 0; paths++) flow += sent;
        }
        return flow * 1_000_003 + paths;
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
