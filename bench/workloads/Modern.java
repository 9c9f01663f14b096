import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A small program with lambdas, streams, records and string concatenation. */
public final class Modern {
    record Order(String customer, String item, int quantity, double price) {
        double total() {
            return quantity * price;
        }
    }

    private Modern() {}

    public static void main(String[] args) {
        List<Order> orders = List.of(new Order("Ada", "pen", 3, 1.5), new Order("Bo", "ink", 1, 7.25),
                new Order("Ada", "pad", 2, 4), new Order("Cy", "pen", 10, 1.5));
        Map<String, Double> totals = orders.stream()
                .collect(Collectors.groupingBy(Order::customer, TreeMap::new, Collectors.summingDouble(Order::total)));
        totals.forEach((customer, total) -> System.out.println(customer + " owes " + total));
        Order largest = orders.stream().max(Comparator.comparingInt(Order::quantity)).orElseThrow();
        long items = orders.stream().map(Order::item).distinct().count();
        System.out.println(String.format("%d kinds of item", items));
        System.out.println("largest: " + largest + ", new: " + !orders.contains(largest));
    }
}
