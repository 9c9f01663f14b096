// options: -XX:-BackgroundCompilation
// log: [jit] compiled OnStackReplacement.allTypes osr@
// log: [jit] compiled OnStackReplacement.nested osr@
// log: [jit] compiled OnStackReplacement.locked osr@
// log: [jit] compiled OnStackReplacement.throwing osr@
// log: [deoptimization] unpack OnStackReplacement.locked*trap, 1 frame* 2 monitors

/** Methods that are called once move into compiled code in the middle of a loop, and back out of it. */
public class OnStackReplacement {
    static final int TURNS = 25_000;

    static String allTypes(long big, double fraction, Object kept, int a, int b, int c, int d, int e, int onStack) {
        float single = 0;
        byte small = 0;
        int[] counts = new int[4];
        {
            // Leaves a stale reference in a slot that the loop uses for numbers.
            Object dead = new Object();
            dead.hashCode();
        }
        for (int i = 0; i < TURNS; i++) {
            big += i;
            fraction += 0.5;
            single += 1;
            small += 3;
            counts[i & 3] += onStack;
        }
        return big + " " + fraction + " " + single + " " + small + " " + counts[3] + " " + kept + (a + b + c + d + e);
    }

    /** Entered at the inner loop, which gives the outer one a second entry. */
    static long nested() {
        long sum = 0;
        for (int i = 0; i < 30; i++) {
            int j = 0;
            do {
                for (int k = 0; k < 31; k++) {
                    sum = sum * 3 + (i ^ j ^ k);
                }
            } while (++j < 29);
        }
        return sum;
    }

    static synchronized String locked(Object lock) {
        String held = "";
        synchronized (lock) {
            for (int i = 0; i < TURNS; i++) {
                if (i == TURNS - 5) {
                    held += Thread.holdsLock(lock) + " " + Thread.holdsLock(OnStackReplacement.class);
                }
            }
        }
        return held;
    }

    static void throwing(int[] array) {
        for (int i = 0; ; i++) {
            array[i] = i;
        }
    }

    /** The operand stack is not empty at this loop. */
    static long underOperands(long first) {
        return first + switch ((int) first) {
            case 0 -> 0;
            default -> {
                long sum = 0;
                for (int i = 0; i < TURNS; i++) {
                    sum += i;
                }
                yield sum;
            }
        };
    }

    public static void main(String[] args) {
        System.out.println(allTypes(1L << 40, 0.25, "kept", 1, 2, 3, 4, 5, 6));
        System.out.println(nested());
        System.out.println(locked(args) + " " + Thread.holdsLock(args) + " "
                + Thread.holdsLock(OnStackReplacement.class));
        int[] array = new int[TURNS];
        try {
            throwing(array);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(array[TURNS - 1] + " " + e.getStackTrace()[0]);
        }
        System.out.println(underOperands(7));
    }
}
