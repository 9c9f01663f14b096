// status: 1

/** An uncaught exception ends its own thread only, and in the main thread makes the status 1. */
public class Uncaught {
    static class Failing extends Thread {
        Failing(String name) {
            super(name);
        }

        @Override
        public void run() {
            throw new IllegalStateException("in " + getName());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread unhandled = new Failing("unhandled");
        unhandled.start();
        unhandled.join();

        Thread handled = new Failing("handled");
        handled.setUncaughtExceptionHandler(new Thread.UncaughtExceptionHandler() {
            @Override
            public void uncaughtException(Thread thread, Throwable thrown) {
                System.out.println(thread.getName() + " threw " + thrown);
            }
        });
        handled.start();
        handled.join();

        Error error = new Error("in main", new ArithmeticException("the cause"));
        error.addSuppressed(new RuntimeException("suppressed"));
        throw error;
    }
}
