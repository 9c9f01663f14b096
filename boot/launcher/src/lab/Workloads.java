import java.util.function.IntToLongFunction;

/**
 * The lab's own workloads. Each argument names one. Its threads carry that name, so the lab can tell whose safepoint
 * it sees, and it prints the nanoseconds per operation of its fastest batch.
 */
public class Workloads {
    static final long MILLISECONDS_EACH = 100;
    /** Enough small batches to get every method compiled. */
    static final int WARM_UP_BATCHES = 6000;
    static final int MANY_THREADS = 16;
    static final int COPIED_KILOBYTES = 1024;
    static final long[] FROM = new long[COPIED_KILOBYTES * 128], TO = new long[FROM.length];

    static volatile long sink;
    static volatile boolean done;

    static long loop(int iterations) {
        long x = 1;
        for (int i = 0; i < iterations; i++) {
            x = x * 31 + i;
        }
        return x;
    }

    /** Has no loop, so it polls only as it returns. */
    static long recurse(int calls) {
        return calls <= 1 ? 1 : recurse(calls / 2) + recurse(calls / 2) + 1;
    }

    /** Does not poll until the copy has ended. */
    static long copy(int kilobytes) {
        System.arraycopy(FROM, 0, TO, 0, kilobytes * 128);
        return TO[0];
    }

    record Node(Node next, int value) {}

    static Node last;

    static long allocate(int objects) {
        Node list = null;
        for (int i = 0; i < objects; i++) {
            list = new Node(i % 16 == 0 ? null : list, i);
        }
        last = list;
        return list.value;
    }

    static final class Worker extends Thread {
        final IntToLongFunction batch;
        final int size;
        long fastest = Long.MAX_VALUE;

        Worker(String name, IntToLongFunction batch, int size) {
            super(name);
            this.batch = batch;
            this.size = size;
        }

        @Override
        public void run() {
            do {
                long start = System.nanoTime();
                sink = batch.applyAsLong(size);
                fastest = Math.min(fastest, System.nanoTime() - start);
            } while (!done);
        }
    }

    static void measure(String name, IntToLongFunction batch, int size, int threads) throws InterruptedException {
        for (int i = 0; i < WARM_UP_BATCHES; i++) {
            sink = batch.applyAsLong(i % 100 == 0 ? 31 : 3);
        }
        done = false;
        Worker[] workers = new Worker[threads];
        for (int i = 0; i < threads; i++) {
            workers[i] = new Worker(name, batch, size);
        }
        for (Worker worker : workers) {
            worker.start();
        }
        Thread.sleep(MILLISECONDS_EACH);
        done = true;
        long fastest = Long.MAX_VALUE;
        for (Worker worker : workers) {
            worker.join();
            fastest = Math.min(fastest, worker.fastest);
        }
        System.out.println((double) fastest / size);
    }

    public static void main(String[] names) throws InterruptedException {
        for (String name : names) {
            switch (name) {
                case "loop" -> measure(name, Workloads::loop, 100_000, 1);
                case "recursion" -> measure(name, Workloads::recurse, 32_767, 1);
                case "threads" -> measure(name, Workloads::loop, 100_000, MANY_THREADS);
                case "copy" -> measure(name, Workloads::copy, COPIED_KILOBYTES, 1);
                case "allocation" -> measure(name, Workloads::allocate, 10_000, 1);
                default -> throw new IllegalArgumentException(name);
            }
        }
    }
}
