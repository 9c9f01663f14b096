/**
 * A piece of work of a millisecond or so, and the harness that times it warm.
 *
 * <p>Usage: Benchmark NAME PATIENCE. It runs NAME until it has not got faster for PATIENCE milliseconds, and prints the
 * mean time of an iteration in each of the best three windows. A window is long enough to hold its share of
 * collections.
 */
public abstract class Benchmark {
    private static final int WINDOWS_PER_PATIENCE = 6;
    private static final int MOST_PATIENCES = 5;
    private static final double NOTICEABLY_FASTER = 0.95;

    private final long expected;

    Benchmark(long expected) {
        this.expected = expected;
    }

    /** Does the same work each time, and returns a checksum of it. */
    abstract long iterate();

    private double timeWindow(long length) {
        long start = System.nanoTime();
        for (int iterations = 1; ; iterations++) {
            long checksum = iterate();
            if (checksum != expected) {
                throw new AssertionError("the checksum is " + checksum + ", not " + expected);
            }
            long elapsed = System.nanoTime() - start;
            if (elapsed >= length) {
                return (double) elapsed / iterations;
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Benchmark benchmark = (Benchmark) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        long window = Long.parseLong(args[1]) * 1_000_000 / WINDOWS_PER_PATIENCE;
        double[] best = {Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY};
        int steady = 0;
        for (int i = 0; i < MOST_PATIENCES * WINDOWS_PER_PATIENCE && steady < WINDOWS_PER_PATIENCE; i++) {
            double time = benchmark.timeWindow(window);
            steady = time < best[0] * NOTICEABLY_FASTER ? 0 : steady + 1;
            best[2] = Math.min(best[2], time);
            java.util.Arrays.sort(best);
        }
        System.out.println("nanoseconds: " + (long) best[0] + " " + (long) best[1] + " " + (long) best[2]);
    }
}
