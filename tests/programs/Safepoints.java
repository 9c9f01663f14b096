// options: -XX:-BackgroundCompilation
// log: [safepoint] thread "spinner" * 0x* in Safepoints.spin (compiled, loop poll)
// log: [safepoint] thread "recurser" * 0x* in Safepoints.descend (compiled, return poll)
// log when interpreted: [safepoint] thread "spinner" * 0x* in Safepoints.spin (interpreted)

/**
 * Running threads are stopped at both kinds of poll, and go on with their references moved and their numbers
 * intact.
 */
public class Safepoints {
    static volatile boolean done;
    static volatile int progress;

    static String spin(int[] young, long number, double fraction) {
        int turns = 0;
        while (!done) {
            young[0] = ++turns;
            number += 2;
            fraction = -fraction;
            progress = turns;
        }
        return (young[0] == turns) + " " + (number - 2L * turns) + " " + Math.abs(fraction);
    }

    /** Has no loop, so compiled code polls only as it returns a reference. */
    static int[] descend(int depth, int[] young) {
        if (depth == 0) {
            progress++;
            return young;
        }
        return done ? young : descend(depth - 1, descend(depth - 1, young));
    }

    static void awaitProgress(int amount) throws InterruptedException {
        for (int start = progress; progress - start < amount; ) {
            Thread.sleep(1);
        }
    }

    static void stopRepeatedly(Thread thread, String method) throws InterruptedException {
        done = false;
        progress = 0;
        thread.start();
        awaitProgress(50_000);
        int found = 0;
        for (int stop = 0; stop < 10; stop++) {
            awaitProgress(100);
            found += thread.getStackTrace()[0].getMethodName().equals(method) ? 1 : 0;
            if (stop % 5 == 0) {
                System.gc();
            }
        }
        System.out.println(thread.getName() + " is " + thread.getState() + ", found in " + method + " "
                + found + " times");
        done = true;
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        stopRepeatedly(new Thread("spinner") {
            @Override
            public void run() {
                System.out.println(spin(new int[1], 1L << 40, 0.25));
            }
        }, "spin");
        stopRepeatedly(new Thread("recurser") {
            @Override
            public void run() {
                int[] young = {7};
                System.out.println(descend(60, young) == young);
            }
        }, "descend");
    }
}
