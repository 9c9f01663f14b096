import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import sun.misc.Unsafe;

/** Unsafe on fields, on unaligned array bytes, and on memory outside the heap. */
public class RawMemory {
    static long total = 7;
    Object reference = "constructed";
    int number = 1;

    public static void main(String[] args) throws Exception {
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);

        RawMemory object = (RawMemory) unsafe.allocateInstance(RawMemory.class);
        System.out.println(object.reference + " " + object.number);
        long reference = unsafe.objectFieldOffset(RawMemory.class.getDeclaredField("reference"));
        System.gc();
        System.out.println(unsafe.compareAndSwapObject(object, reference, null, new String("young")) + " "
            + unsafe.compareAndSwapObject(object, reference, null, "late"));
        System.gc();
        System.out.println(unsafe.getObjectVolatile(object, reference));

        Field field = RawMemory.class.getDeclaredField("total");
        unsafe.getAndAddLong(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), 1L << 40);
        System.out.println(total);

        byte[] bytes = new byte[12];
        unsafe.putLong(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 1L, 0x0807060504030201L);
        System.out.println(Arrays.toString(bytes) + " " + unsafe.getInt(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + 3L));

        long block = unsafe.allocateMemory(12);
        unsafe.copyMemory(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, block, 12);
        block = unsafe.reallocateMemory(block, 1 << 20);
        unsafe.setMemory(block + 4, 3, (byte) -1);
        System.out.println(Long.toHexString(unsafe.getLong(block)));
        unsafe.freeMemory(block);
        try {
            unsafe.allocateMemory(1L << 60);
        } catch (OutOfMemoryError e) {
            System.out.println(e);
        }

        ByteBuffer buffer = ByteBuffer.allocateDirect(64).order(ByteOrder.BIG_ENDIAN);
        buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
        System.out.println(Long.toHexString(buffer.order(ByteOrder.LITTLE_ENDIAN).getLong(8)));
    }
}
