import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** 5,000 threads are alive at once, and a collection finds the references on each one's stack. */
public class ManyThreads {
    static final int COUNT = 5000;

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(COUNT);
        CountDownLatch released = new CountDownLatch(1);
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[COUNT];
        for (int i = 0; i < COUNT; i++) {
            int number = i;
            threads[i] = new Thread(() -> {
                int[] own = {number};
                started.countDown();
                try {
                    released.await();
                } catch (InterruptedException e) {
                    own[0] = -number;
                }
                sum.addAndGet(own[0]);
            });
            threads[i].start();
        }
        started.await();
        System.gc();
        System.out.println("active " + Thread.activeCount() + ", dumped " + (Thread.getAllStackTraces().size() > COUNT));
        for (int i = 0; i < COUNT; i += 10) {
            threads[i].interrupt();
            threads[i].join();
        }
        released.countDown();
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("sum " + sum + ", active " + Thread.activeCount());
    }
}
