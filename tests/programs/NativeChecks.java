import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** The checks that native methods make of their arguments, and the words in which they refuse. */
public class NativeChecks {
    abstract static class Abstract {
        Abstract() {}
    }

    double scale(long amount, CharSequence unit) {
        return amount / unit.length();
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(Arrays.deepToString(new Object[] {action.call()}));
        } catch (Throwable e) {
            System.out.println(e + (e.getCause() == null ? "" : " from " + e.getCause()));
        }
    }

    static void copy(Object source, int from, Object destination, int to, int count) {
        show(() -> {
            System.arraycopy(source, from, destination, to, count);
            return destination;
        });
    }

    static void set(Object array, int index, Object value) {
        show(() -> {
            Array.set(array, index, value);
            return array;
        });
    }

    static void copies() {
        copy("text", 0, new int[1], 0, 0);
        copy(new int[1], 0, "text", 0, 0);
        copy(new int[1], 0, new long[1], 0, 0);
        copy(new byte[1], 0, new Object[1], 0, 0);
        copy(new int[1][], 0, new boolean[1], 0, 0);
        copy(new char[2], -1, new char[3], -1, -1);
        copy(new String[2], 0, new String[3], -2, 9);
        copy(new char[2], 5, new char[3], 0, -1);
        copy(new char[2], Integer.MAX_VALUE, new char[3], 0, Integer.MAX_VALUE);
        copy(new Object[4], 0, new Object[3], 1, 3);
        copy(new Object[] {"a", 1}, 0, new String[2], 0, 2);
        copy(new Integer[] {null, 1}, 0, new String[2][], 0, 2);
        copy(new Integer[] {null, 1}, 0, new String[2], 0, 1);
    }

    static void arrays() {
        show(() -> Array.getLength("text"));
        show(() -> Array.get(new int[1], 1));
        show(() -> Array.get(new char[] {'x'}, 0));
        show(() -> Array.getFloat(new long[] {Long.MAX_VALUE}, 0));
        show(() -> Array.getShort(new char[1], 0));
        show(() -> Array.getInt(new Integer[] {1}, 0));
        set(new double[1], 0, 'a');
        set(new int[1], 0, 1L);
        set(new int[1], 0, null);
        set(new int[1], 0, "text");
        set(new int[1], -1, "text");
        set(new int[1], -1, 1L);
        set(new String[1], 0, 1);
        show(() -> Array.newInstance(void.class, 1));
        show(() -> Array.newInstance(int.class, -3));
        show(() -> Array.newInstance(int.class, 0, -3));
        show(() -> Array.newInstance(int.class, new int[0]));
        show(() -> Array.newInstance(int[].class, new int[255]));
        show(() -> Array.newInstance(int[].class, 1, 2));
    }

    static void calls() throws Exception {
        Method scale = NativeChecks.class.getDeclaredMethod("scale", long.class, CharSequence.class);
        NativeChecks receiver = new NativeChecks();
        show(() -> scale.invoke(receiver, (byte) -8, "cm"));
        show(() -> scale.invoke(receiver, 8, ""));
        show(() -> scale.invoke(receiver, 8f, "cm"));
        show(() -> scale.invoke(receiver, null, "cm"));
        show(() -> scale.invoke(receiver, 8, 8));
        show(() -> scale.invoke(receiver));
        show(() -> scale.invoke("text", 8, "cm"));
        show(() -> Abstract.class.getDeclaredConstructor().newInstance());
        show(() -> receiver.clone());
        for (String name : new String[] {"java/lang/String", "[[J", "[V", "[Lno.Such;", "no.Such", "int", ""}) {
            show(() -> Class.forName(name, false, null));
        }
    }

    static class Definer extends ClassLoader {
        /** Defines a copy of Abstract, with another prefix of the same length in its name. */
        Class<?> copy(String name, String prefix) throws Exception {
            byte[] original = NativeChecks.class.getResourceAsStream("NativeChecks$Abstract.class").readAllBytes();
            byte[] bytes = new String(original, ISO_8859_1).replace("NativeChecks$", prefix).getBytes(ISO_8859_1);
            return defineClass(name, bytes, 0, bytes.length);
        }

        void tryDefinitions() {
            show(() -> copy(null, "some/package/"));
            show(() -> copy("some.Other", "some/package/"));
            show(() -> defineClass(null, new byte[4], 1, 4));
            show(() -> {
                try {
                    return copy(null, "java/package/");
                } catch (SecurityException e) {
                    return e.getMessage().replaceAll("@\\w+", "");
                }
            });
        }
    }

    public static void main(String[] args) throws Exception {
        copies();
        arrays();
        calls();
        new Definer().tryDefinitions();
        show(() -> InetAddress.getByName("localhost").isLoopbackAddress());
    }
}
