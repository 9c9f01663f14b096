// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled StackTraces.outer

/** Stack traces through interpreted, compiled and inlined frames, and the messages of the VM's own exceptions. */
public class StackTraces extends Cases {
    static int zero;

    static class Faulty {
        Faulty(int how) {
            inner(how, new int[2], "text");
        }
    }

    static int inner(int how, int[] array, Object text) {
        return switch (how) {
            case 0 -> 1 / zero;
            case 1 -> array[how + 4];
            case 2 -> (Integer) text;
            case 3 -> new int[-how].length;
            default -> throw new IllegalStateException("thrown", new Error("cause"));
        };
    }

    static Object outer(int how) {
        return new Faulty(how);
    }

    @Override
    protected void run() {
        for (int how = 0; how < 5; how++) {
            try {
                outer(how);
            } catch (RuntimeException e) {
                // Decoding a trace is slow, so most rounds only throw.
                see(how, e.getMessage());
                traces[how] = e;
            }
        }
    }

    static final Throwable[] traces = new Throwable[5];

    static void printTraces() {
        for (Throwable trace : traces) {
            trace.printStackTrace(System.out);
        }
    }

    static int depthOfTrace(int depth) {
        return depth == 0 ? new Throwable().getStackTrace().length : depthOfTrace(depth - 1);
    }

    public static void main(String[] args) throws Throwable {
        new StackTraces().coldThenHot();
        printTraces();
        System.out.println(depthOfTrace(10) + " " + depthOfTrace(1500));
        for (StackTraceElement frame : Thread.currentThread().getStackTrace()) {
            System.out.println(frame.getModuleName() + " " + frame.getClassName() + " " + frame.getMethodName());
        }
        try {
            System.arraycopy(args, 0, args, 0, 1);
        } catch (IndexOutOfBoundsException e) {
            e.printStackTrace();
        }
    }
}
