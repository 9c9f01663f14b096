// options: -Xmx8m
// unlike java: which has an OutOfMemoryError take the place of any other exception

/** With no room left, the first few errors still have a stack trace, and the VM's own exceptions are still thrown. */
public class PreallocatedErrors {
    static final Throwable[] caught = new Throwable[8];
    static Object[] chain;
    static int zero;

    static void request() {
        chain = new Object[] {new long[8 << 20]};
    }

    static void fill() {
        for (int length = 1 << 14; length > 0; length /= 8) {
            try {
                while (true) {
                    Object[] link = new Object[length];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError full) {
                continue;
            }
        }
    }

    static void provoke(int[] absent) {
        try {
            zero = 1 / zero;
        } catch (ArithmeticException | OutOfMemoryError e) {
            caught[6] = e;
        }
        try {
            zero = absent.length;
        } catch (NullPointerException | OutOfMemoryError e) {
            caught[7] = e;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 6; i++) {
            try {
                request();
            } catch (OutOfMemoryError e) {
                caught[i] = e;
            }
        }
        provoke(null);
        fill();
        provoke(null);
        chain = null;
        for (int i = 0; i < caught.length; i++) {
            StackTraceElement[] trace = caught[i].getStackTrace();
            System.out.println(caught[i] + " in " + (trace.length > 0 ? trace[0].getMethodName() : "no frame")
                    + (i > 0 && caught[i] == caught[i - 1] ? ", shared" : ""));
        }
    }
}
