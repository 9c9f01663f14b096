// options: -Xmx3g -XX:MaxNewSize=64m

/** One array takes most of a 3 GB heap, is moved by a collection, and gives its room back. */
public class LargeHeap {
    static final int LENGTH = 340_000_000;
    static byte[] below = new byte[8 << 20];

    static void fillHeap() {
        long[] array = new long[LENGTH];
        for (int i = 0; i < LENGTH; i += 1009) {
            array[i] = i;
        }
        System.arraycopy(array, 1009, array, LENGTH - 1, 1);
        below = null;
        System.gc();
        try {
            System.out.println(new long[LENGTH / 2].length);
        } catch (OutOfMemoryError e) {
            System.out.println(e);
        }
        long sum = array[LENGTH - 1];
        for (int i = 0; i < LENGTH; i += 1009) {
            sum += array[i] + array[i + 1];
        }
        System.out.println("sum " + sum);
    }

    public static void main(String[] args) {
        System.gc();
        fillHeap();
        Object[] references = new Object[600_000_000];
        references[references.length - 1] = new StringBuilder("last");
        System.gc();
        System.out.println(references[references.length - 1] + " " + references[0]);
    }
}
