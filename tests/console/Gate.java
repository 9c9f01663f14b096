// role: helper

import java.util.concurrent.Semaphore;

/** Lets a script hold programs at a point. `run Gate await N` waits until N are there, and `run Gate` opens it. */
public class Gate {
    static final Semaphore ARRIVED = new Semaphore(0);
    static volatile boolean isOpen;

    static void pass() throws InterruptedException {
        ARRIVED.release();
        while (!isOpen) {
            Thread.sleep(5);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        if (args.length == 0) {
            isOpen = true;
        } else {
            ARRIVED.acquire(Integer.parseInt(args[1]));
        }
    }
}
