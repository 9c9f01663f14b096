// options: -XX:-BackgroundCompilation

import java.util.concurrent.CountDownLatch;

/** When classes are initialized, in what order, and what happens when that fails. */
public class Initialization {
    static int note(String event) {
        System.out.println("  " + event);
        return 1;
    }

    interface Bare {
        int FIELD = note("Bare");
    }

    interface WithDefault {
        int OTHER = note("WithDefault");

        default void method() {}
    }

    static class Parent {
        static int inherited = note("Parent");
        int field = note("Parent's field");

        Parent() {
            describe();
        }

        void describe() {}
    }

    static class Child extends Parent implements Bare, WithDefault {
        static final int CONSTANT = 42;
        static final String TEXT = "constant";
        static int own = note("Child");
        int late = 7;

        @Override
        void describe() {
            note("late is " + late);
        }
    }

    static class Egg {
        static int value = Hen.value + 1;
    }

    static class Hen {
        static int value = Egg.value + 10;
    }

    static class Broken {
        static int value = 1 / (note("Broken") - 1);
    }

    static class BrokenChild extends Broken {}

    static class Fatal {
        static {
            if (note("Fatal") == 1) {
                throw new AssertionError("an error is not wrapped");
            }
        }

        static void method() {}
    }

    static class Late {
        static long value = note("Late") + 4;
    }

    static long hot(boolean touch) {
        return touch ? Late.value : 0;
    }

    /** Its initializer makes its own method hot, which must not let another thread in early. */
    static class Slow {
        static int value;

        static int read() {
            return value;
        }

        static {
            for (int i = 0; i < 3000; i++) {
                readSlow();
            }
            begun.countDown();
            try {
                Thread.sleep(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            value = 9;
        }
    }

    static final CountDownLatch begun = new CountDownLatch(1);

    static int readSlow() {
        return Slow.read();
    }

    static void fail(int how) {
        try {
            switch (how) {
                case 0 -> Broken.value++;
                case 1 -> new BrokenChild();
                default -> Fatal.method();
            }
        } catch (ExceptionInInitializerError e) {
            note(e + " caused by " + e.getCause());
        } catch (NoClassDefFoundError | AssertionError e) {
            note(e.toString());
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("passive uses");
        note(Child.CONSTANT + Child.TEXT + new Child[1].length + Child.class.getName()
                + ((Object) args instanceof Child));
        Class.forName("Initialization$Child", false, Initialization.class.getClassLoader());
        System.out.println("an inherited field");
        Child.inherited++;
        System.out.println("an instance");
        new Child();
        System.out.println("an interface's field");
        note("is " + Child.FIELD);
        System.out.println("a cycle");
        note(Egg.value + " " + Hen.value);
        System.out.println("failures");
        for (int how : new int[] {0, 0, 1, 2, 2}) {
            fail(how);
        }
        System.out.println("from hot code");
        for (int i = 0; i < 3000; i++) {
            hot(false);
        }
        note("is " + hot(true));
        System.out.println("from two threads");
        new Thread() {
            @Override
            public void run() {
                Slow.read();
            }
        }.start();
        begun.await();
        note("is " + readSlow());
    }
}
