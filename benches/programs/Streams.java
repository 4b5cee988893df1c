import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Stream pipelines, collectors and composed lambdas. */
public class Streams {
    static final int ROUNDS = 102;
    static final long EXPECTED = -757219812964300678L;

    record Order(int id, String region, int quantity, long price) {
        long total() {
            return quantity * price;
        }
    }

    static final List<String> REGIONS = List.of("north", "south", "east", "west");

    static long round() {
        List<Order> orders = IntStream.range(0, 4000)
            .mapToObj(i -> new Order(i, REGIONS.get(i * i % 7 % 4), 1 + i % 9, 100 + i * 37 % 900))
            .collect(Collectors.toList());
        long large = orders.stream().filter(o -> o.quantity() > 3).mapToLong(Order::total).sum();
        Map<String, Long> byRegion =
            orders.stream().collect(Collectors.groupingBy(Order::region, Collectors.summingLong(Order::total)));
        int top = orders.stream()
            .filter(o -> o.id() % 8 == 0)
            .sorted(Comparator.comparingLong(Order::total).reversed().thenComparing(Order::id))
            .limit(50)
            .map(Order::id)
            .reduce(0, (a, b) -> a * 31 + b);
        long prices = orders.stream().limit(1000).flatMap(o -> Stream.of(o.price(), o.total())).distinct().count();
        Function<Integer, Integer> twice = x -> x * 2;
        Function<Integer, Integer> step = twice.andThen(x -> x + top).compose(x -> x % 1000);
        long squares = IntStream.rangeClosed(1, 10_000).filter(i -> i % 3 != 0).map(step::apply).asLongStream().map(x -> x * x).sum();
        return ((large * 31 + byRegion.hashCode()) * 31 + prices) * 31 + squares;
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
