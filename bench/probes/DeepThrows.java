/** Throws a new exception through frames. The unit is a frame. */
final class DeepThrows extends Probe {
    private static final int THROWS = 200;

    private static int descend(int depth) {
        if (depth == 0) {
            throw new IllegalStateException();
        }
        return descend(depth - 1) + 1;
    }

    @Override
    double measure(int depth) throws Exception {
        return timeWarm(THROWS * depth, () -> {
            int caught = 0;
            for (int i = 0; i < THROWS; i++) {
                try {
                    descend(depth);
                } catch (IllegalStateException expected) {
                    caught++;
                }
            }
            check(caught == THROWS);
        });
    }
}
