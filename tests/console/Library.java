// role: helper

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** Makes the VM use the three library methods that it keeps in its method caches. */
public class Library {
    public static class Finalized {
        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            System.out.print("");
        }
    }

    public static class Late {}

    /** Reflection reaches the security manager's walk with a frame of Method.invoke on the stack. */
    @SuppressWarnings("removal")
    static class Context extends SecurityManager {
        String callers() {
            StringBuilder names = new StringBuilder();
            for (Class<?> caller : getClassContext()) {
                names.append(' ').append(caller.getName());
            }
            return names.toString();
        }
    }

    public static String waits() throws InterruptedException {
        Gate.pass();
        System.gc();
        return new Context().callers();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("below the old invoke:" + Library.class.getMethod("waits").invoke(null));
        for (String name : new String[] {"invoke", "register", "addClass"}) {
            System.clearProperty(name);
        }
        Method lookup = MethodHandles.class.getMethod("lookup");
        System.out.println("the caller of the new invoke: " + lookup.invoke(null));
        new Finalized();
        new Late();
        for (String name : new String[] {"invoke", "register", "addClass"}) {
            System.out.println(name + ": " + System.getProperty(name, "old"));
        }
    }
}
