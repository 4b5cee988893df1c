import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;

/** The collections framework: lists, hash and tree maps, sets, deques and a priority queue. */
public class Containers {
    static final int ROUNDS = 78;
    static final long EXPECTED = 3127706936659075780L;

    record Route(int town, int distance) implements Comparable<Route> {
        @Override public int compareTo(Route other) {
            return Integer.compare(distance, other.distance);
        }
    }

    static Map<Integer, Integer> shortestPaths(List<List<Route>> roads) {
        Map<Integer, Integer> best = new HashMap<>();
        Queue<Route> frontier = new PriorityQueue<>();
        frontier.add(new Route(0, 0));
        while (!frontier.isEmpty()) {
            Route next = frontier.poll();
            if (best.putIfAbsent(next.town(), next.distance()) != null) continue;
            for (Route road : roads.get(next.town())) {
                if (!best.containsKey(road.town())) frontier.add(new Route(road.town(), next.distance() + road.distance()));
            }
        }
        return best;
    }

    static int reachable(List<List<Route>> roads, int from) {
        Set<Integer> seen = new HashSet<>();
        Deque<Integer> pending = new ArrayDeque<>(List.of(from));
        while (!pending.isEmpty()) {
            for (Route road : roads.get(pending.removeFirst())) {
                if (seen.add(road.town())) pending.addLast(road.town());
            }
        }
        return seen.size();
    }

    static long round() {
        int towns = 2000;
        List<List<Route>> roads = new ArrayList<>();
        for (int town = 0; town < towns; town++) {
            List<Route> out = new ArrayList<>();
            for (int k = 1; k <= 4; k++) out.add(new Route((town * (k + 2) + k * k) % towns, 1 + town * k % 97));
            roads.add(out);
        }
        TreeMap<Integer, Integer> histogram = new TreeMap<>();
        for (int distance : shortestPaths(roads).values()) histogram.put(distance, histogram.getOrDefault(distance, 0) + 1);
        long sum = reachable(roads, 1);
        for (Map.Entry<Integer, Integer> entry : histogram.entrySet()) sum = sum * 31 + entry.getKey() * entry.getValue();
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
