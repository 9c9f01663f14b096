/** Reads the stack of a thread that spins in compiled code. */
final class StopThread extends Probe {
    private static volatile long laps;

    static void spin() {
        for (long value = 1; ; laps = value) {
            for (int i = 0; i < 100; i++) {
                value = value * 31 + i;
            }
        }
    }

    @Override
    double measure(int stops) throws Exception {
        Thread spinner = startDaemon(StopThread::spin);
        Thread.sleep(500);
        return timeWarm(stops, () -> {
            for (int i = 0; i < stops; i++) {
                // Each stop must find the thread running again.
                for (long seen = laps; laps == seen; ) {
                    Thread.onSpinWait();
                }
                check(spinner.getStackTrace()[0].getMethodName().equals("spin"));
            }
        });
    }
}
