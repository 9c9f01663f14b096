// options: -XX:-BackgroundCompilation -XX:CompileThreshold=200
// log: [jit] compiled Monitors.nest

/** Compiled code on each state of a lock: thin, nested past the mark's count, hashed, and fought over. */
public class Monitors {
    private static final int THREADS = 3;
    private static final int ROUNDS = 3000;

    private int entries;

    synchronized boolean nest(int depth) {
        entries++;
        return (depth == 0 || nest(depth - 1)) && Thread.holdsLock(this);
    }

    static String exercise(Monitors lock, int depth, int rounds) {
        boolean held = true;
        for (int i = 0; i < rounds; i++) {
            held &= lock.nest(depth);
        }
        return "held " + held + ", then " + Thread.holdsLock(lock);
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("thin: " + exercise(new Monitors(), 3, 200));
        for (int depth = 254; depth <= 257; depth++) {
            System.out.println(depth + " deep: " + exercise(new Monitors(), depth, 2));
        }
        Monitors hashed = new Monitors();
        int hash = System.identityHashCode(hashed);
        System.out.println("hashed: " + exercise(hashed, 3, 200));
        System.gc();
        System.out.println("same hash: " + (hash == System.identityHashCode(hashed)));

        Monitors shared = new Monitors();
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = new Thread() {
                @Override
                public void run() {
                    exercise(shared, 2, ROUNDS);
                }
            };
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("entries: " + shared.entries);
    }
}
