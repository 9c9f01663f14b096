// options: -XX:-BackgroundCompilation
// log: [deoptimization] invalidated Invalidation.idle
// log: [deoptimization] unpack Invalidation.returning: lazy
// log: [deoptimization] unpack Invalidation.throwing: exception
// log: [deoptimization] unpack Invalidation.blocked: lazy, * 1 monitor
// log: [deoptimization] unpack Invalidation.spinning: lazy

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

/**
 * Loading a subclass invalidates code that inlined the only implementation: code that is not running, frames below the
 * load, a frame that an exception is about to reach, and the frames of a blocked and of a spinning thread.
 */
public class Invalidation {
    static final int WARM_UP = 2500;

    static class Base {
        int value() {
            return 1;
        }
    }

    /** Named only in a string, so that nothing loads it early. */
    static class Derived extends Base {
        @Override
        int value() {
            return 1000;
        }
    }

    static volatile Base current = new Base();

    /** Warming up passes several kinds, so that a call to one is neither inlined nor speculated on. */
    interface Action {
        double run() throws Exception;
    }

    static final Exception FAILURE = new Exception();
    static final Action[] WARM_ACTIONS = {
        new Constant(), new Constant() {}, new Constant() {}, new Constant() {}, new Constant() {}, new Failing()
    };

    static class Constant implements Action {
        @Override
        public double run() {
            return 0.5;
        }
    }

    static class Failing implements Action {
        @Override
        public double run() throws Exception {
            throw FAILURE;
        }
    }

    static int idle() {
        return current.value();
    }

    static double returning(Action action, long big) throws Exception {
        return current.value() + big + action.run() + current.value();
    }

    static double throwing(Action action, double fraction) {
        int before = current.value();
        try {
            return action.run();
        } catch (Exception e) {
            return before + fraction + current.value();
        }
    }

    static double blocked(Action action, Object lock) throws Exception {
        synchronized (lock) {
            return current.value() + action.run() + current.value();
        }
    }

    static volatile int turns;

    /** With a step of zero, only a new kind of {@link #current} ends the loop. */
    static long spinning(int step, long big) {
        for (int sum = 0; current.value() + sum < 3; sum += step) {
            turns++;
        }
        return big + current.value();
    }

    static final Semaphore arrived = new Semaphore(0);
    static final Semaphore loaded = new Semaphore(0);

    static class Wait implements Action {
        @Override
        public double run() {
            arrived.release();
            loaded.acquireUninterruptibly();
            return 0.125;
        }
    }

    static class LoadAndFail implements Action {
        @Override
        public double run() throws Exception {
            current = (Base) Class.forName("Invalidation$Derived").getDeclaredConstructor().newInstance();
            throw FAILURE;
        }
    }

    static class Throwing implements Action {
        @Override
        public double run() {
            return throwing(new LoadAndFail(), 0.25);
        }
    }

    public static void main(String[] args) throws Exception {
        FutureTask<Object> blocker = new FutureTask<>(new Callable<>() {
            final Action waiting = new Wait();

            @Override
            public Object call() throws Exception {
                return blocked(waiting, this) + ", still locked " + Thread.holdsLock(this);
            }
        });
        FutureTask<Object> spinner = new FutureTask<>(new Callable<>() {
            @Override
            public Object call() {
                return spinning(0, 1L << 41);
            }
        });
        for (int i = 0; i < WARM_UP; i++) {
            idle();
            returning(WARM_ACTIONS[i % 5], i);
            throwing(WARM_ACTIONS[i % 6], i);
            blocked(WARM_ACTIONS[i % 5], args);
            spinning(1, i);
        }

        new Thread(blocker).start();
        arrived.acquire();
        turns = 0;
        new Thread(spinner).start();
        while (turns == 0) {
            Thread.sleep(1);
        }
        System.out.println("own frames: " + returning(new Throwing(), 1L << 40));
        loaded.release();
        System.out.println("idle: " + idle());
        System.out.println("blocked: " + blocker.get());
        System.out.println("spinning: " + spinner.get());
    }
}
