// options: -XX:-BackgroundCompilation
// log: [deoptimization] invalidated StopAndSuspend$Victim.spin* (its thread is stopped or suspended)

/** `Thread.stop` and `Thread.suspend` reach a thread in a compiled loop, in a wait, and before it starts. */
@SuppressWarnings({"deprecation", "removal"})
public class StopAndSuspend {
    static class Victim extends Thread {
        volatile long rounds;

        Victim(String name) {
            super(name);
        }

        void spin() {
            while (true) {
                rounds++;
            }
        }

        @Override
        public synchronized void run() {
            try {
                if (getName().equals("waiting")) {
                    wait();
                }
                spin();
            } catch (InterruptedException | ThreadDeath e) {
                System.out.println(getName() + ": " + e + ", holds its lock " + holdsLock(this));
            }
        }

        void await(long wanted) {
            while (rounds < wanted) {
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Victim spinning = new Victim("spinning");
        spinning.start();
        spinning.await(100_000);
        spinning.suspend();
        long rounds = spinning.rounds;
        System.gc();
        Thread.sleep(5);
        System.out.println("went on while suspended: " + (spinning.rounds - rounds));
        spinning.resume();
        spinning.await(rounds + 100_000);
        spinning.stop();
        spinning.join();

        Victim waiting = new Victim("waiting");
        waiting.start();
        while (waiting.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        waiting.stop();
        waiting.join();

        Victim unborn = new Victim("unborn");
        unborn.stop();
        unborn.start();
        unborn.join();
        System.out.println("unborn ran " + unborn.rounds);
    }
}
