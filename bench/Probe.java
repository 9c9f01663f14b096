/**
 * Times one thing that users wait for.
 *
 * <p>Usage: Probe NAME SIZE. It prints the time of one unit of the work, so a time that grows with SIZE shows a cost
 * that grows faster than its job.
 */
public abstract class Probe {
    private static final long WARM_UP_NANOS = 1_000_000_000;
    private static final int LEAST_ROUNDS = 3;

    interface Work {
        void run() throws Exception;
    }

    /** Returns the nanoseconds that one unit takes. */
    abstract double measure(int size) throws Exception;

    static long time(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return System.nanoTime() - start;
    }

    /** Repeats work of that many units until it is warm, and returns the time of a unit in the best round. */
    static double timeWarm(int units, Work work) throws Exception {
        long best = Long.MAX_VALUE;
        long total = 0;
        for (int round = 0; round < LEAST_ROUNDS || total < WARM_UP_NANOS; round++) {
            long time = time(work);
            best = Math.min(best, time);
            total += time;
        }
        return (double) best / units;
    }

    static void check(boolean condition) {
        if (!condition) {
            throw new AssertionError("the result is wrong");
        }
    }

    static Thread startDaemon(Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Probe probe = (Probe) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        System.out.println("nanoseconds: ".concat(Double.toString(probe.measure(Integer.parseInt(args[1])))));
    }
}
