// options: -Xmx24m
// log in every mode: [gc] full

import java.lang.ref.SoftReference;

/** A full heap throws, clears soft references first, and is usable again afterwards. */
public class OutOfMemory {
    record Link(Link next, long[] ballast) {}

    static Link chain;

    static void fill(int words) {
        int links = 0;
        try {
            while (true) {
                chain = new Link(chain, new long[words]);
                links++;
            }
        } catch (OutOfMemoryError e) {
            chain = null;
            System.out.println(e.getMessage() + ", after half the heap " + (8L * words * links > 12 << 20));
        }
    }

    static void request(int length) {
        try {
            System.out.println(new long[length].length);
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) {
        SoftReference<byte[]> soft = new SoftReference<>(new byte[1 << 20]);
        fill(500);
        System.out.println("soft " + soft.get());
        fill(50_000);
        request(1 << 29);
        request(Integer.MAX_VALUE);
        request(1 << 20);
        System.out.println(Runtime.getRuntime().maxMemory() <= 24 << 20);
    }
}
