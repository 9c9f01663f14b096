/** Passes null, for the first time, to hot code that has inlined its dereference. */
final class FirstTrap extends Probe {
    private static final long WARM_UP_NANOS = 1_500_000_000;

    private int value = 1;

    private static int read(FirstTrap holder) {
        return holder.value;
    }

    private static int sum(FirstTrap first, FirstTrap second) {
        return read(first) + read(second);
    }

    private static int guarded(FirstTrap first, FirstTrap second) {
        try {
            return sum(first, second);
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    private long timeCalls(int calls, FirstTrap second, int expected) {
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            check(guarded(this, second) == expected);
        }
        return System.nanoTime() - start;
    }

    @Override
    double measure(int calls) {
        for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) {
            timeCalls(calls, this, 2);
        }
        return timeCalls(1, null, -1);
    }
}
