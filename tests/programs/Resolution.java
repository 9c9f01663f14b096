// options: -XX:-BackgroundCompilation -XX:CompileThreshold=50
// log: [jit] compiled Resolution.callPrivate

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;

/** A reference that has failed to resolve fails for good, and `invokeinterface` checks the interface that it names. */
public class Resolution {
    public static class Late {}

    public static class User implements Runnable {
        @Override
        public void run() {
            new Late();
        }
    }

    /** Finds `Late` only from the second time on. */
    static class Reluctant extends ClassLoader {
        int asked;

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("$Late") && asked++ == 0) {
                throw new ClassNotFoundException("not yet");
            }
            return super.loadClass(name, resolve);
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    interface Upper {
        default int inherited() {
            return 1;
        }
    }

    interface Lower extends Upper {
        private int secret() {
            return 2;
        }
    }

    static class Honest implements Lower {}

    /** It is loaded as if it had been compiled again to implement only `Upper`. */
    static class Changed implements Lower {}

    static byte[] bytesOf(Class<?> neighbour, String file) throws IOException {
        try (InputStream in = neighbour.getResourceAsStream(file)) {
            return in.readAllBytes();
        }
    }

    static int callInherited(Lower receiver) {
        return receiver.inherited();
    }

    static int callPrivate(Lower receiver) {
        return receiver.secret();
    }

    static class Calls {
        static void run() {
            Lower[] honest = {new Honest()};
            // Its table has the method from here on, under the other interface.
            int sum = ((Upper) new Changed()).inherited();
            for (int round = 0; round < 200; round++) {
                for (int call = 0; call < 2; call++) {
                    try {
                        Lower receiver = round % 99 == 0 ? new Changed() : honest[0];
                        sum += call == 0 ? callInherited(receiver) : callPrivate(receiver);
                    } catch (IncompatibleClassChangeError e) {
                        System.out.println(round + " " + e.getClass());
                    }
                }
            }
            System.out.println("sum " + sum);
        }
    }

    public static void main(String[] args) throws Exception {
        Reluctant loader = new Reluctant();
        Class<?> user = loader.define(null, bytesOf(Resolution.class, "Resolution$User.class"));
        Throwable last = null;
        for (int round = 0; round < 2; round++) {
            try {
                ((Runnable) user.getConstructor().newInstance()).run();
            } catch (NoClassDefFoundError e) {
                System.out.println(e + ", " + e.getCause() + ", fresh " + (e != last));
                last = e;
            }
            System.out.println(Class.forName("Resolution$Late", false, loader));
        }

        String changed = new String(bytesOf(Resolution.class, "Resolution$Changed.class"), StandardCharsets.ISO_8859_1);
        MethodHandles.lookup().defineClass(changed.replace("Lower", "Upper").getBytes(StandardCharsets.ISO_8859_1));
        Calls.run();

        try {
            loader.define("module-info", bytesOf(Object.class, "/module-info.class"));
        } catch (NoClassDefFoundError e) {
            System.out.println(e);
        }
    }
}
