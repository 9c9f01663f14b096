import java.util.concurrent.Semaphore;

/** Starts threads that are all alive at once, then ends them. */
final class ThreadCreation extends Probe {
    @Override
    double measure(int threads) throws Exception {
        return timeWarm(threads, () -> {
            Semaphore gate = new Semaphore(0);
            Thread[] all = new Thread[threads];
            for (int i = 0; i < threads; i++) {
                all[i] = startDaemon(gate::acquireUninterruptibly);
            }
            gate.release(threads);
            for (Thread thread : all) {
                thread.join();
            }
            check(gate.availablePermits() == 0);
        });
    }
}
