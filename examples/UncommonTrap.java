/**
 * Compiled code leaves out a branch that has never been taken. Taking it traps, and one compiled frame becomes two
 * interpreter frames, one of which holds a lock.
 *
 * <p>Run with: ./qemu-run.sh -XX:-BackgroundCompilation -Xlog:jit,deoptimization examples/UncommonTrap.java
 */
public class UncommonTrap {
    static final Object LOCK = new Object();

    static long magnitude(long value) {
        return value < 0 ? -value : value;
    }

    static long twice(long value) {
        synchronized (LOCK) {
            return 2 * magnitude(value);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 5000; i++) {
            twice(i);
        }
        System.out.println("The first negative argument:");
        System.out.println(twice(-21));
    }
}
