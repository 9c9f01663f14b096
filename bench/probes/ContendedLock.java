/** Threads take turns on one monitor. The unit is one entry. */
final class ContendedLock extends Probe {
    private static final int ENTRIES = 200_000;

    private int count;

    private synchronized void increment() {
        count++;
    }

    @Override
    double measure(int threads) throws Exception {
        return timeWarm(ENTRIES, () -> {
            count = 0;
            Thread[] all = new Thread[threads];
            for (int i = 0; i < threads; i++) {
                all[i] = startDaemon(() -> {
                    for (int entry = 0; entry < ENTRIES / threads; entry++) {
                        increment();
                    }
                });
            }
            for (Thread thread : all) {
                thread.join();
            }
            check(count == ENTRIES);
        });
    }
}
