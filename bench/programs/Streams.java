import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Stream pipelines of lambdas over records. */
class Streams extends Benchmark {
    Streams() {
        super(-590718117L);
    }

    record Order(int customer, int quantity, long price) {}

    final List<Order> orders =
            IntStream.range(0, 8000).mapToObj(i -> new Order(i * 7 % 101, i % 9, i * 7919L % 1000)).toList();

    @Override
    long iterate() {
        long revenue = orders.stream().filter(order -> order.quantity > 2)
                .mapToLong(order -> order.quantity * order.price).sum();
        int byCustomer = orders.stream()
                .collect(Collectors.groupingBy(Order::customer, Collectors.summingLong(Order::price))).hashCode();
        int dearest = orders.stream().filter(order -> order.price > 800)
                .sorted(Comparator.comparingLong(Order::price).reversed()).map(Order::customer).distinct().limit(50)
                .toList().hashCode();
        long pairs = IntStream.range(0, 200).flatMap(i -> IntStream.range(0, i).map(j -> i * j))
                .filter(product -> product % 3 == 1).count();
        return revenue + byCustomer + dearest + pairs;
    }
}
