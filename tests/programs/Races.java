import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that initialize the same classes at once: each initializer runs once, and nobody sees it half done. */
public class Races {
    static final int THREADS = 8;
    static final AtomicInteger runs = new AtomicInteger();
    static final AtomicInteger sum = new AtomicInteger();
    static final AtomicInteger firstFailures = new AtomicInteger();
    static final AtomicInteger laterFailures = new AtomicInteger();

    static int slowly(int value) {
        runs.incrementAndGet();
        for (int i = 0; i < 20; i++) {
            Thread.yield();
        }
        return value;
    }

    interface WithDefault {
        int VALUE = slowly(1);

        default int value() {
            return VALUE;
        }
    }

    static class Base {
        static int base = slowly(10);
    }

    static class Left extends Base implements WithDefault {
        static int left = slowly(100) + base;
    }

    static class Right extends Base implements WithDefault {
        static int right = slowly(1000) + base;
    }

    static class Broken {
        static int value = 1 / slowly(0);
    }

    static class Racer extends Thread {
        static final CyclicBarrier START = new CyclicBarrier(THREADS);
        final boolean leftFirst;

        Racer(boolean leftFirst) {
            this.leftFirst = leftFirst;
        }

        @Override
        public void run() {
            try {
                START.await();
                sum.addAndGet(leftFirst ? Left.left + new Right().value() + Right.right : Right.right + new Left().value() + Left.left);
                START.await();
                sum.addAndGet(Broken.value);
            } catch (ExceptionInInitializerError e) {
                firstFailures.incrementAndGet();
            } catch (NoClassDefFoundError e) {
                laterFailures.incrementAndGet();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = new Racer(i % 2 == 0);
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("initializers " + runs + ", sum " + sum + ", failures " + firstFailures + " and " + laterFailures);
    }
}
