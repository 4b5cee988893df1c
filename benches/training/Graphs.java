import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;

/** Searches, shortest paths and connectivity. */
public class Graphs {
    static final int INFINITY = 1 << 29;
    static final int[] DX = {1, 0, -1, 0}, DY = {0, 1, 0, -1};
    static int seed = 1;

    static int random(int bound) {
        seed = seed * 1103515245 + 12345;
        return (seed >>> 8) % bound;
    }

    static long floydWarshall(int rounds) {
        int n = 30;
        int[][] d = new int[n][n];
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            for (int[] row : d) {
                for (int j = 0; j < n; j++) row[j] = 1 + random(100);
            }
            for (int k = 0; k < n; k++) {
                for (int i = 0; i < n; i++) {
                    for (int j = 0; j < n; j++) {
                        if (d[i][k] + d[k][j] < d[i][j]) d[i][j] = d[i][k] + d[k][j];
                    }
                }
            }
            sum += d[0][n - 1];
        }
        return sum;
    }

    static long maze(int rounds) {
        int size = 40;
        char[][] grid = new char[size][size];
        for (char[] row : grid) {
            for (int x = 0; x < size; x++) row[x] = random(5) == 0 ? '#' : '.';
        }
        int[] queue = new int[size * size];
        long reached = 0;
        for (int r = 0; r < rounds; r++) {
            boolean[][] seen = new boolean[size][size];
            int head = 0, tail = 0, start = random(queue.length);
            queue[tail++] = start;
            seen[start / size][start % size] = true;
            while (head < tail) {
                int cell = queue[head++];
                for (int d = 0; d < 4; d++) {
                    int x = cell % size + DX[d], y = cell / size + DY[d];
                    if (x < 0 || y < 0 || x >= size || y >= size) continue;
                    if (grid[y][x] != '#' && !seen[y][x]) {
                        seen[y][x] = true;
                        queue[tail++] = y * size + x;
                    }
                }
            }
            reached += tail;
        }
        return reached;
    }

    record Edge(int to, int weight) {}

    record Visit(int node, int distance) implements Comparable<Visit> {
        @Override
        public int compareTo(Visit other) {
            return Integer.compare(distance, other.distance);
        }
    }

    static List<List<Edge>> graph(int n) {
        List<List<Edge>> graph = new ArrayList<>();
        for (int i = 0; i < n; i++) {
            graph.add(new ArrayList<>());
            for (int k = 0; k < 5; k++) graph.get(i).add(new Edge(random(n), 1 + random(50)));
        }
        return graph;
    }

    static long dijkstra(int rounds) {
        List<List<Edge>> graph = graph(200);
        int[] best = new int[graph.size()];
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            Arrays.fill(best, INFINITY);
            PriorityQueue<Visit> open = new PriorityQueue<>();
            open.add(new Visit(r % best.length, 0));
            while (!open.isEmpty()) {
                Visit visit = open.poll();
                if (visit.distance() > best[visit.node()]) continue;
                sum += visit.distance();
                for (Edge edge : graph.get(visit.node())) {
                    int distance = visit.distance() + edge.weight();
                    if (distance < best[edge.to()]) {
                        best[edge.to()] = distance;
                        open.add(new Visit(edge.to(), distance));
                    }
                }
            }
        }
        return sum;
    }

    static class UnionFind {
        private final int[] parent, size;

        UnionFind(int n) {
            parent = new int[n];
            size = new int[n];
            for (int i = 0; i < n; i++) {
                parent[i] = i;
                size[i] = 1;
            }
        }

        int find(int x) {
            while (parent[x] != x) {
                parent[x] = parent[parent[x]];
                x = parent[x];
            }
            return x;
        }

        boolean union(int x, int y) {
            int a = find(x), b = find(y);
            if (a == b) return false;
            if (size[a] < size[b]) return union(b, a);
            parent[b] = a;
            size[a] += size[b];
            return true;
        }
    }

    static long components(int n) {
        UnionFind sets = new UnionFind(n);
        int count = n;
        for (int i = 0; i < 2 * n; i++) {
            if (sets.union(random(n), random(n))) count--;
        }
        return count;
    }

    static class Vertex {
        Vertex[] links;
        int mark;
        double rank = 1, incoming;

        int visit(int stamp) {
            mark = stamp;
            int count = 1;
            for (Vertex next : links) {
                if (next.mark != stamp) count += next.visit(stamp);
            }
            return count;
        }
    }

    static Vertex[] web(int n) {
        Vertex[] all = new Vertex[n];
        for (int i = 0; i < n; i++) all[i] = new Vertex();
        for (Vertex v : all) {
            v.links = new Vertex[2 + random(5)];
            for (int i = 0; i < v.links.length; i++) v.links[i] = all[random(n)];
        }
        return all;
    }

    static long depthFirst(int rounds) {
        Vertex[] all = web(300);
        long sum = 0;
        for (int r = 1; r <= rounds; r++) sum += all[r % all.length].visit(r);
        return sum;
    }

    static long pageRank(int rounds) {
        Vertex[] all = web(300);
        for (int r = 0; r < rounds; r++) {
            for (Vertex v : all) {
                double share = v.rank / v.links.length;
                for (Vertex target : v.links) target.incoming += share;
            }
            for (Vertex v : all) {
                v.rank = 0.15 + 0.85 * v.incoming;
                v.incoming = 0;
            }
        }
        return (long) (all[0].rank * 1e9);
    }

    /** Each size gives about 15 million bytecodes, so that no algorithm outweighs another. */
    public static void main(String[] args) {
        System.out.println(floydWarshall(23));
        System.out.println(maze(60));
        System.out.println(dijkstra(56));
        System.out.println(components(59_000));
        System.out.println(depthFirst(650));
        System.out.println(pageRank(470));
    }
}
