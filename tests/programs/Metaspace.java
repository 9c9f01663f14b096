// options: -XX:MaxMetaspaceSize=16m

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Classes that are dropped make room for others. Those that are kept end in an error, and the program goes on. */
public class Metaspace {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** A class with nothing but a large constant pool. */
    static byte[] bulkyClass() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        int integers = 20000;
        out.writeLong(0xCAFEBABE0000003DL);
        out.writeShort(5 + integers);
        for (String name : new String[] {"Bulky", "java/lang/Object"}) {
            out.writeByte(1);
            out.writeUTF(name);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int i = 0; i < integers; i++) {
            out.write(new byte[] {3, 0, 0, 0, 0});
        }
        out.write(new byte[] {0, 1, 0, 3, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0});
        return bytes.toByteArray();
    }

    public static void main(String[] arguments) throws IOException {
        byte[] bytes = bulkyClass();
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) {
                kept.add(new Loader().define(bytes));
            }
        } catch (OutOfMemoryError error) {
            int count = kept.size();
            kept.clear();
            System.out.println(error.getMessage());
            for (int i = 0; i < 2 * count; i++) {
                new Loader().define(bytes);
            }
            System.out.println("went on after " + (count > 10 ? "many" : "few"));
        }
    }
}
