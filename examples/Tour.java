/**
 * The program of docs/tour.md: a loop that is inlined into a method that holds a lock. Whatever is done to its frame
 * on the way, the sum must agree with the number of turns.
 *
 * <p>Start with: ./qemu-run.sh -cp examples/Tour.java
 */
public class Tour {
    static volatile long limit;

    static boolean spin() {
        long turns = 0;
        long sum = 0;
        while (turns < limit) {
            sum += 2 * turns++ + 1;
        }
        return sum == turns * turns;
    }

    static String check(String[] verdicts) {
        synchronized (verdicts) {
            return verdicts[spin() ? 0 : 1];
        }
    }

    /** Goes on until Tour$Finish runs. */
    public static void main(String[] args) {
        limit = Long.MAX_VALUE;
        System.out.println(check(new String[] {"the sum is right", "the sum is wrong"}));
    }

    /** Gives the compiler a profile, but too few calls to start it. */
    public static class WarmUp {
        public static void main(String[] args) {
            limit = 10;
            for (int i = 0; i < 300; i++) {
                check(new String[2]);
            }
        }
    }

    public static class Finish {
        public static void main(String[] args) {
            limit = 0;
        }
    }
}
