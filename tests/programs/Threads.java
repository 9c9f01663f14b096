import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, waiting, parking, interrupts and thread states. */
public class Threads {
    static final Object LOCK = new Object();
    static volatile boolean released;

    abstract static class Task extends Thread {
        String outcome = "returned";

        abstract void work() throws InterruptedException;

        @Override
        public void run() {
            try {
                work();
            } catch (InterruptedException e) {
                outcome = "threw " + e.getMessage();
            }
            outcome += ", interrupted " + isInterrupted();
        }

        void startAndAwait(State state) {
            start();
            while (getState() != state) {
                Thread.yield();
            }
        }

        void finish(String label) throws InterruptedException {
            join();
            System.out.println(label + ": " + outcome + ", " + getState() + ", alive " + isAlive());
        }
    }

    static Task blocker(String how) {
        return new Task() {
            @Override
            void work() throws InterruptedException {
                switch (how) {
                    case "sleep" -> Thread.sleep(1_000_000);
                    case "park", "timed park" -> {
                        while (!released && !isInterrupted()) {
                            if (how.equals("park")) {
                                LockSupport.park();
                            } else {
                                LockSupport.parkNanos(Long.MAX_VALUE);
                            }
                        }
                    }
                    default -> {
                        synchronized (LOCK) {
                            synchronized (LOCK) {
                                while (!released) {
                                    LOCK.wait(how.equals("wait") ? 0 : 1_000_000);
                                }
                            }
                            outcome += ", holding " + Thread.holdsLock(LOCK);
                        }
                    }
                }
            }
        };
    }

    static void states() throws InterruptedException {
        for (String how : new String[] {"sleep", "wait", "timed wait", "park", "timed park"}) {
            Task task = blocker(how);
            task.startAndAwait(how.length() == 4 ? Thread.State.WAITING : Thread.State.TIMED_WAITING);
            task.interrupt();
            task.finish(how);
        }
        Task waiter = blocker("wait");
        Task parker = blocker("park");
        Task entrant = blocker("wait");
        System.out.println(waiter.getState() + " " + Thread.currentThread().getState());
        waiter.startAndAwait(Thread.State.WAITING);
        parker.startAndAwait(Thread.State.WAITING);
        synchronized (LOCK) {
            entrant.startAndAwait(Thread.State.BLOCKED);
            released = true;
            LOCK.notifyAll();
        }
        LockSupport.unpark(parker);
        waiter.finish("notified");
        parker.finish("unparked");
        entrant.finish("entered");
    }

    static int nest(Object lock, int depth) {
        synchronized (lock) {
            return depth == 0 ? lock.hashCode() : nest(lock, depth - 1);
        }
    }

    static void alone() throws InterruptedException {
        Object lock = new Object();
        System.out.println("hash kept " + (nest(lock, 600) == lock.hashCode()) + ", held " + Thread.holdsLock(lock));
        try {
            lock.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println(e);
        }
        long start = System.nanoTime();
        synchronized (lock) {
            lock.wait(5);
        }
        Thread.sleep(20);
        System.out.println("slept long enough " + (System.nanoTime() - start >= 20_000_000));
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        Thread.currentThread().interrupt();
        LockSupport.park();
        System.out.println("interrupted " + Thread.interrupted() + " then " + Thread.interrupted());
    }

    static long underMonitor;
    static long underLock;

    static void contend() throws InterruptedException {
        AtomicLong atomic = new AtomicLong();
        ReentrantLock lock = new ReentrantLock();
        ArrayDeque<Integer> queue = new ArrayDeque<>();
        Task[] tasks = new Task[4];
        for (int i = 0; i < tasks.length; i++) {
            tasks[i] = new Task() {
                @Override
                void work() throws InterruptedException {
                    for (int turn = 0; turn < 4000; turn++) {
                        synchronized (LOCK) {
                            underMonitor++;
                        }
                        lock.lock();
                        underLock++;
                        lock.unlock();
                        atomic.incrementAndGet();
                    }
                    for (int item = 0; item < 50; item++) {
                        synchronized (queue) {
                            while (queue.size() == 2) {
                                queue.wait();
                            }
                            queue.add(item);
                            queue.notifyAll();
                        }
                    }
                }
            };
            tasks[i].start();
        }
        int sum = 0;
        for (int taken = 0; taken < 50 * tasks.length; taken++) {
            synchronized (queue) {
                while (queue.isEmpty()) {
                    queue.wait();
                }
                sum += queue.remove();
                queue.notifyAll();
            }
        }
        for (Task task : tasks) {
            task.join();
        }
        System.out.println(underMonitor + " " + underLock + " " + atomic + " " + sum);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread main = Thread.currentThread();
        System.out.println(main + " in " + main.getThreadGroup().getParent().getName() + ", daemon " + main.isDaemon());
        states();
        alone();
        contend();

        // The VM waits for the second of these, and not for the first.
        Task daemon = blocker("sleep");
        daemon.setDaemon(true);
        daemon.start();
        new Task() {
            @Override
            void work() throws InterruptedException {
                main.join();
                System.out.println("main is " + main.getState());
            }
        }.start();
    }
}
