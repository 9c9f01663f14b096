// options: -XX:-BackgroundCompilation -XX:CompileThreshold=200
// log in every mode: [class] unloaded Unloading$Plugin
// log: [codecache] freed *Unloading$Plugin.applyAsInt

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;

/** A class goes once nothing leads to it, and stays while anything does. */
public class Unloading {
    public static class Plugin implements IntUnaryOperator {
        static final int[] STATE = {7};

        @Override
        public int applyAsInt(int value) {
            if (value == -1) {
                throw new IllegalStateException("from the plugin");
            }
            if (value == -2) {
                System.gc();
            }
            return value * 31 + STATE[0] + "constant".length();
        }
    }

    static class Loader extends ClassLoader {
        Class<?> plugin() {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] bytes;
    static Object kept;

    static IntUnaryOperator make(Class<?> type) throws ReflectiveOperationException {
        return (IntUnaryOperator) type.getConstructor().newInstance();
    }

    static int heat(IntUnaryOperator operator, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += operator.applyAsInt(i);
        }
        return sum;
    }

    static WeakReference<Class<?>> load(String keep) throws ReflectiveOperationException {
        Loader loader = new Loader();
        Class<?> type = keep.startsWith("hidden")
                ? MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass() : loader.plugin();
        IntUnaryOperator instance = make(type);
        System.out.print(heat(instance, 1000) + " ");
        switch (keep) {
            case "instance", "hidden instance" -> kept = instance;
            case "loader" -> kept = loader;
            case "mirror" -> kept = type;
            case "array" -> kept = java.lang.reflect.Array.newInstance(type, 0, 0);
            case "exception" -> {
                try {
                    instance.applyAsInt(-1);
                } catch (IllegalStateException e) {
                    kept = e;
                }
            }
            default -> kept = null;
        }
        return new WeakReference<>(type);
    }

    static String thrower() {
        return kept instanceof Throwable thrown ? ", thrown in " + thrown.getStackTrace()[0].getMethodName() : "";
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        try (InputStream in = Unloading.class.getResourceAsStream("Unloading$Plugin.class")) {
            bytes = in.readAllBytes();
        }
        String[] ways = {"nothing", "instance", "loader", "mirror", "array", "exception", "hidden", "hidden instance"};
        for (String keep : ways) {
            WeakReference<Class<?>> type = load(keep);
            System.gc();
            System.out.print(keep + ": alive " + (type.get() != null) + thrower());
            kept = null;
            System.gc();
            System.out.println(", then " + (type.get() != null));
        }
        System.out.println("only a frame: " + make(new Loader().plugin()).applyAsInt(-2));

        int sum = 0;
        for (int i = 0; i < 300; i++) {
            sum += heat(make(new Loader().plugin()), i % 50 == 0 ? 1000 : 3);
            if (i % 100 == 0) {
                System.gc();
            }
        }
        System.out.println(sum);
    }
}
