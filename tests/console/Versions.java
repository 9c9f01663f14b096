// role: helper

import java.util.function.Supplier;

/** Uses a class in each way that must notice its redefinition, while frames of the old version are in progress. */
public class Versions {
    public static class Subject implements Supplier<String> {
        static int initialized;

        static {
            initialized++;
        }

        static String inlined() {
            return "version 1";
        }

        @Override
        public String get() {
            return "version 1";
        }

        /** The constant is first resolved after the redefinition. */
        static String waits() throws InterruptedException {
            Gate.pass();
            return "waited in version 1, and then called " + inlined();
        }

        static String spins() {
            while (!Gate.isOpen) {}
            return "spun in version 1, and then called " + inlined();
        }
    }

    static volatile String waited;
    static volatile String spun;

    static String untilChange() {
        String first = Subject.inlined();
        String latest;
        do {
            latest = Subject.inlined();
        } while (latest == first);
        return first + " became " + latest;
    }

    public static void main(String[] args) throws Exception {
        Supplier<String> early = new Subject();
        var method = Subject.class.getMethod("get");
        method.invoke(early);
        Thread spinner = new Thread() {
            @Override
            public void run() {
                spun = Subject.spins();
            }
        };
        Thread waiter = new Thread() {
            @Override
            public void run() {
                try {
                    waited = Subject.waits();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        };
        spinner.start();
        waiter.start();
        String change = untilChange();
        spinner.join();
        waiter.join();
        System.out.println(change + "\n" + waited + "\n" + spun + "\nagain: " + Subject.spins());
        System.out.println("interface: " + early.get() + "; reflection: " + method.invoke(early));
        System.out.println("initialized " + Subject.initialized + " time");
    }

    public static class Show {
        public static void main(String[] args) {
            System.out.println(Subject.inlined());
        }
    }
}
