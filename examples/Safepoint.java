/**
 * Stops a thread that never calls anything. Its loop loads from a polling page; reading its stack arms the poll,
 * so the load faults.
 *
 * <p>Run with: ./qemu-run.sh -Xlog:safepoint,jit examples/Safepoint.java
 */
public class Safepoint {
    static volatile boolean done;
    static volatile long turns;

    static void spin() {
        while (!done) {
            turns++;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread spinner = new Thread(Safepoint::spin, "spinner");
        spinner.start();
        for (int i = 0; i < 3; i++) {
            Thread.sleep(200);
            System.out.println("after " + turns + " turns the spinner is at " + spinner.getStackTrace()[0]);
        }
        done = true;
    }
}
