// options: -Xmx32m --mem 160m
// unlike java: it would fill the host

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/** Threads, and then native memory, take all that the machine has. The program goes on after each. */
public class FullMachine {
    static volatile boolean released;

    static void threads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        try {
            while (true) {
                Thread thread = new Thread(() -> {
                    while (!released) {
                        LockSupport.park();
                    }
                });
                thread.start();
                threads.add(thread);
            }
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage() + "; over 200: " + (threads.size() > 200));
        }
        released = true;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
            thread.join();
        }
    }

    static void nativeMemory() throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        List<Long> blocks = new ArrayList<>();
        try {
            while (true) {
                blocks.add(unsafe.allocateMemory(64 << 10));
                unsafe.setMemory(blocks.get(blocks.size() - 1), 64 << 10, (byte) 1);
            }
        } catch (OutOfMemoryError e) {
            System.out.println(String.format("%s; over 200: %b", e.getMessage(), blocks.size() > 200));
        }
        blocks.forEach(unsafe::freeMemory);
        unsafe.freeMemory(unsafe.allocateMemory(1 << 20));
    }

    public static void main(String[] args) throws Exception {
        threads();
        Thread last = new Thread(() -> System.out.println("another thread runs"));
        last.start();
        last.join();
        nativeMemory();
        System.out.println("the program goes on");
    }
}
