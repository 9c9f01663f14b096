/** Reads the stacks of all threads while some spin, which stops the world. The unit is one stop. */
final class StopAll extends Probe {
    private static final int STOPS = 10;

    @Override
    double measure(int threads) throws Exception {
        for (int i = 0; i < threads; i++) {
            startDaemon(StopThread::spin);
        }
        return timeWarm(STOPS, () -> {
            for (int i = 0; i < STOPS; i++) {
                check(Thread.getAllStackTraces().size() > threads);
            }
        });
    }
}
