// options: -XX:-BackgroundCompilation
// log: [deoptimization] unpack Unpacking.outer: trap, 3 frames, 0 monitors
// log: [deoptimization] unpack Unpacking.lockOuter: trap, 2 frames, 3 monitors
// log: [deoptimization] unpack Unpacking.manyValues: trap
// log: [deoptimization] unpack Unpacking.construct: trap, 2 frames

/** A trap rebuilds inlined frames with all that they hold: locals and operands of each type, and monitors. */
public class Unpacking {
    static final int WARM_UP = 2500;

    static double inner(int n, long big, double fraction) {
        return big + fraction * (n < 0 ? new Throwable().getStackTrace().length : 2);
    }

    static double middle(int n, float single, String text) {
        long big = (long) n << 35;
        return single + (big + inner(n, big + 1, single / 4)) + text.length();
    }

    static double outer(int n, double fraction, long big) {
        return fraction * (big - middle(n, (float) fraction, "text")) + big;
    }

    static final Object FIRST = new Object();
    static final Object SECOND = new Object();

    int held() {
        return (Thread.holdsLock(FIRST) ? 1 : 0) + (Thread.holdsLock(SECOND) ? 2 : 0)
                + (Thread.holdsLock(this) ? 4 : 0);
    }

    synchronized int lockInner(int n) {
        return n < 0 ? held() : 0;
    }

    int lockOuter(int n) {
        synchronized (FIRST) {
            synchronized (SECOND) {
                return lockInner(n);
            }
        }
    }

    /** More live values than registers, some constant, and arguments on the stack. */
    static double manyValues(int n, long a, long b, long c, long d, long e, long f, long g, double x, int[] array) {
        long h = a * b, i = b * c, j = c * d, k = d * e, l = e * f, m = f * g, o = g * a, p = 1L << 50, q = -1;
        double y = x * x, z = y + x, half = 0.5;
        float single = (float) z;
        byte small = (byte) (n * 100);
        Object nothing = null;
        if (n < 0) {
            System.gc();
            return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m
                    + 14 * o + p + q + x + 2 * y + 3 * z + half + single + small + array[0] + (nothing == null ? 1 : 0);
        }
        return h + i + j + k + l + m + o + single + small;
    }

    static final class Box {
        final long first;
        final int second;

        Box(long first, int second) {
            this.first = first;
            this.second = second < 0 ? -second : second;
        }
    }

    /** Traps while an object is half built, and on the operand stack. */
    static Box construct(int n) {
        return new Box(n * 3L, n);
    }

    public static void main(String[] args) {
        Unpacking locker = new Unpacking();
        for (int n = WARM_UP; n >= -2; n--) {
            double inlined = outer(n, 1.5, 1L << 40);
            int locked = locker.lockOuter(n);
            double many = manyValues(n, 1L << 33, 2, -3, 4, 5, 6, 7, 0.25, new int[] {n});
            Box box = construct(n);
            if (n < 1) {
                System.out.println(inlined + " " + locked + " " + locker.held() + " " + many + " " + box.first + " "
                        + box.second);
            }
        }
    }
}
