import java.util.concurrent.locks.LockSupport;

/** A round trip between two threads that wake each other. */
final class ParkUnpark extends Probe {
    private volatile Thread turn;

    private void passTo(Thread other) {
        turn = other;
        LockSupport.unpark(other);
    }

    private void awaitTurn() {
        while (turn != Thread.currentThread()) {
            LockSupport.park();
        }
    }

    @Override
    double measure(int trips) throws Exception {
        Thread main = Thread.currentThread();
        Thread partner = startDaemon(() -> {
            while (true) {
                awaitTurn();
                passTo(main);
            }
        });
        return timeWarm(trips, () -> {
            for (int i = 0; i < trips; i++) {
                passTo(partner);
                awaitTurn();
            }
        });
    }
}
