import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The library's collections with boxed keys: counts, sorts, and searches a graph. */
class Containers extends Benchmark {
    Containers() {
        super(1065522566L);
    }

    @Override
    long iterate() {
        Map<Integer, List<Integer>> edges = new HashMap<>();
        TreeMap<Integer, Integer> degrees = new TreeMap<>();
        int state = 1;
        for (int i = 0; i < 6000; i++) {
            state = state * 1103515245 + 12345;
            int target = (state >>> 8) % 2000;
            edges.computeIfAbsent(i % 2000, from -> new ArrayList<>()).add(target);
            degrees.merge(target, 1, Integer::sum);
        }
        Set<Integer> seen = new HashSet<>();
        List<Integer> order = new ArrayList<>();
        ArrayDeque<Integer> queue = new ArrayDeque<>(List.of(0));
        while (!queue.isEmpty()) {
            for (Integer next : edges.get(queue.remove())) {
                if (seen.add(next)) {
                    order.add(next);
                    queue.add(next);
                }
            }
        }
        long checksum = order.hashCode();
        order.sort(null);
        return checksum + order.hashCode() + degrees.headMap(1000).hashCode();
    }
}
