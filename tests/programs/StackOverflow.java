// options: -Xss512k -XX:-BackgroundCompilation
// log: [jit] compiled StackOverflow.plain

/** Stack overflows, each caught twice: the guard must be in place again after the first. */
public class StackOverflow {
    static final Object LOCK = new Object();
    static int entered;
    static int left;

    static int plain(int depth) {
        entered++;
        return plain(depth + 1) + 1;
    }

    static double wide(long a, double b, long c, double d, long e, double f, long g, long h, long i, long j, Object k) {
        entered++;
        return wide(j, f, a, b, c, d, e, g, h, i, k) + a + b + c + d + e + f + g + h + i + j;
    }

    static void guarded() {
        synchronized (LOCK) {
            entered++;
            try {
                guarded();
            } finally {
                left++;
            }
        }
    }

    static void overflow(String kind) {
        for (int time = 1; time <= 2; time++) {
            entered = left = 0;
            try {
                switch (kind) {
                    case "wide" -> wide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, LOCK);
                    case "guarded" -> guarded();
                    default -> plain(0);
                }
            } catch (StackOverflowError e) {
                System.out.println(kind + " " + time + ": deep " + (entered > 500) + ", unwound " + (left == entered)
                        + ", locked " + Thread.holdsLock(LOCK) + ", in " + e.getStackTrace()[5].getMethodName());
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        overflow("plain");
        overflow("wide");
        overflow("guarded");
        Thread other = new Thread(null, null, "small", 256 << 10) {
            @Override
            public void run() {
                overflow("another thread");
            }
        };
        other.start();
        other.join();
    }
}
