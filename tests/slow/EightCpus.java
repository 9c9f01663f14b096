// options: --smp 8

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.stream.LongStream;

/** The memory model and java.util.concurrent, on eight CPUs, while code is compiled and garbage is collected. */
public class EightCpus {
    static final int THREADS = 8;
    static final int ROUNDS = 30_000;
    static final ExecutorService POOL = Executors.newFixedThreadPool(THREADS);

    interface Task {
        void run(int thread) throws Exception;
    }

    static void onAll(Task task) throws Exception {
        CyclicBarrier start = new CyclicBarrier(THREADS);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int thread = i;
            results.add(POOL.submit(() -> {
                start.await();
                task.run(thread);
                return null;
            }));
        }
        for (Future<?> result : results) {
            result.get();
        }
    }

    static class Flags {
        volatile int left;
        volatile int right;
        int seenByLeft;
        int seenByRight;
    }

    /** Each of two threads stores and then loads. One of them must see the other's store. */
    static void storeThenLoad() throws Exception {
        Flags[][] pairs = new Flags[THREADS / 2][ROUNDS * 2];
        for (Flags[] pair : pairs) {
            java.util.Arrays.setAll(pair, i -> new Flags());
        }
        AtomicIntegerArray progress = new AtomicIntegerArray(THREADS);
        onAll(thread -> {
            for (int i = 0; i < ROUNDS * 2; i++) {
                // The partners meet now and then, so that they work on the same flags.
                progress.lazySet(thread, i);
                while (i % 1024 == 0 && progress.get(thread ^ 1) < i) {
                    Thread.yield();
                }
                Flags flags = pairs[thread / 2][i];
                if (thread % 2 == 0) {
                    flags.left = 1;
                    flags.seenByLeft = flags.right;
                } else {
                    flags.right = 1;
                    flags.seenByRight = flags.left;
                }
            }
        });
        long neither = java.util.Arrays.stream(pairs).flatMap(java.util.Arrays::stream).filter(f -> f.seenByLeft + f.seenByRight == 0).count();
        System.out.println("neither saw the other: " + neither);
    }

    record Frozen(int value, int[] copy) {}

    static Frozen racy = new Frozen(1, new int[] {1});
    static volatile int[] published = {0, 0};
    static volatile long wide;

    static void publication() throws Exception {
        LongAdder faults = new LongAdder();
        onAll(thread -> {
            for (int i = 1; i <= ROUNDS * 4; i++) {
                if (thread % 2 == 0) {
                    racy = new Frozen(i, new int[] {i});
                    published = new int[] {i, -i};
                    wide = -(i & 1);
                } else {
                    Frozen frozen = racy;
                    int[] pair = published;
                    long bits = wide;
                    if (frozen.value == 0 || frozen.copy[0] != frozen.value || pair[0] != -pair[1] || bits != 0 && bits != -1) {
                        faults.increment();
                    }
                }
            }
        });
        System.out.println("seen half made: " + faults);
    }

    static final long[] guarded = new long[4];

    static void exclusion() throws Exception {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        StampedLock stamped = new StampedLock();
        Semaphore semaphore = new Semaphore(1);
        AtomicLong atomic = new AtomicLong();
        ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        ConcurrentSkipListSet<Integer> sorted = new ConcurrentSkipListSet<>();
        onAll(thread -> {
            for (int i = 0; i < ROUNDS; i++) {
                synchronized (monitor) {
                    guarded[0]++;
                }
                lock.lock();
                guarded[1]++;
                lock.unlock();
                long stamp = stamped.writeLock();
                guarded[2]++;
                stamped.unlockWrite(stamp);
                semaphore.acquire();
                guarded[3]++;
                semaphore.release();
                atomic.incrementAndGet();
                map.merge(i % 1000, 1, Integer::sum);
                sorted.add(i % 500 * THREADS + thread);
                if (i % 10_000 == thread) {
                    System.gc();
                }
            }
        });
        System.out.println(java.util.Arrays.toString(guarded) + " " + atomic + " " + map.reduceValues(1, Integer::sum) + " " + sorted.size());
    }

    static void handOver() throws Exception {
        for (BlockingQueue<Integer> queue : List.<BlockingQueue<Integer>>of(
                new ArrayBlockingQueue<>(16), new LinkedTransferQueue<>(), new SynchronousQueue<>())) {
            LongAdder sum = new LongAdder();
            onAll(thread -> {
                for (int i = 0; i < 1000; i++) {
                    if (thread % 2 == 0) {
                        queue.put(i);
                    } else {
                        sum.add(queue.take());
                    }
                }
            });
            System.out.println(queue.getClass().getSimpleName() + " " + sum);
        }
        Phaser phaser = new Phaser(THREADS);
        onAll(thread -> {
            while (phaser.arriveAndAwaitAdvance() < 200) {}
        });
        var sum = CompletableFuture.supplyAsync(() -> LongStream.range(0, 1_000_000).parallel().map(n -> n * n % 7).sum());
        System.out.println("phase " + phaser.getPhase() + ", parallel sum " + sum.thenApplyAsync(n -> n + 1).get());
    }

    public static void main(String[] args) throws Exception {
        storeThenLoad();
        publication();
        exclusion();
        handOver();
        POOL.shutdown();
    }
}
