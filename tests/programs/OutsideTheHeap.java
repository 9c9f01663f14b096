// options: -Xmx16m

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The program goes on after it has run out of direct memory, and after a thread could not be made. */
public class OutsideTheHeap {
    public static void main(String[] args) throws InterruptedException {
        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            while (true) {
                buffers.add(ByteBuffer.allocateDirect(1 << 20));
            }
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage().substring(0, 52) + ", after about the heap's size: " + (buffers.size() / 2 >= 7));
        }
        buffers.clear();
        System.out.println("then " + ByteBuffer.allocateDirect(4 << 20).putInt(0, 5).getInt(0));

        Thread huge = new Thread(null, null, "huge", 1L << 50);
        try {
            huge.start();
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage() + "; " + huge.getState() + " " + huge.isAlive());
        }
        Thread small = new Thread();
        small.start();
        small.join();
        System.out.println("then " + small.getState());
    }
}
