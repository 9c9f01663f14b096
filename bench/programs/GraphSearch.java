import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;

/** Shortest paths over adjacency lists, and a breadth-first walk of a maze with records as keys. */
class GraphSearch extends Benchmark {
    GraphSearch() {
        super(12885628676L);
    }

    record Edge(int to, int weight) {}

    record Visit(int node, long distance) {}

    record Point(int x, int y) {
        Point plus(Point step) {
            return new Point(x + step.x, y + step.y);
        }
    }

    static final List<Point> STEPS = List.of(new Point(1, 0), new Point(0, 1), new Point(-1, 0), new Point(0, -1));

    final List<List<Edge>> graph = new ArrayList<>();
    final boolean[][] walls = new boolean[70][70];

    {
        Random random = new Random(1);
        for (int node = 0; node < 3000; node++) {
            graph.add(new ArrayList<>());
            for (int i = 0; i < 6; i++) graph.get(node).add(new Edge(random.nextInt(3000), 1 + random.nextInt(99)));
        }
        for (int i = 0; i < 900; i++) walls[2 + random.nextInt(68)][random.nextInt(70)] = true;
    }

    long shortestPaths() {
        long[] best = new long[graph.size()];
        Arrays.fill(best, Integer.MAX_VALUE);
        Queue<Visit> queue = new PriorityQueue<>(Comparator.comparingLong(Visit::distance));
        queue.add(new Visit(0, best[0] = 0));
        while (!queue.isEmpty()) {
            Visit visit = queue.poll();
            if (visit.distance() > best[visit.node()]) continue;
            for (Edge edge : graph.get(visit.node())) {
                long distance = visit.distance() + edge.weight();
                if (distance < best[edge.to()]) queue.add(new Visit(edge.to(), best[edge.to()] = distance));
            }
        }
        return Arrays.stream(best).sum();
    }

    long walkMaze() {
        Map<Point, Integer> steps = new HashMap<>(Map.of(new Point(0, 0), 0));
        Queue<Point> queue = new ArrayDeque<>(steps.keySet());
        long total = 0;
        for (Point here; (here = queue.poll()) != null; total += steps.get(here)) {
            for (Point step : STEPS) {
                Point next = here.plus(step);
                if (next.x < 0 || next.y < 0 || next.x >= walls.length || next.y >= walls.length) continue;
                if (walls[next.x][next.y] || steps.containsKey(next)) continue;
                steps.put(next, steps.get(here) + 1);
                queue.add(next);
            }
        }
        return total;
    }

    @Override
    long iterate() {
        return shortestPaths() + walkMaze();
    }
}
