// options: -XX:-BackgroundCompilation -XX:CompileThreshold=0
// log: [jit] linked Linking.callStatic@* to Linking$Statics.join
// log: [jit] linked Linking.callVirtual@* to Linking$Shape.name
// log: [jit] linked Linking.callInterface@* to Linking$Named.name
// log: [jit] linked Linking.capture@* to java.lang.invoke.
// log: [jit] linked Linking.callHandle@* to java.lang.invoke.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Supplier;

/**
 * Methods that are compiled before they first run make calls that are not linked yet. Linking runs Java code and
 * collections while the arguments wait, in registers and on the stack. Each call is made again once it is linked.
 */
public class Linking {
    static class Statics {
        static {
            System.gc();
        }

        static String join(Object a, long b, Object c, double d, Object e, Object f, int g, Object h, Object i) {
            return "" + a + b + c + d + e + f + g + h + i;
        }
    }

    static class Failing {
        static final int BROKEN = Integer.parseInt("");

        static void run() {}
    }

    static class Shape {
        String name(Object suffix) {
            return "shape" + suffix;
        }
    }

    static class Child extends Shape implements Named {
        @Override
        public String name(Object suffix) {
            return "child" + suffix;
        }
    }

    interface Named {
        String name(Object suffix);
    }

    /** Apart, so that verifying the callers loads none of these classes. */
    static class Receivers {
        static Shape shape(int round) {
            return round == 0 ? new Shape() : new Child();
        }

        static Named named(int round) {
            return round == 0 ? new Child() : suffix -> "lambda" + suffix;
        }
    }

    /** Young, so that a collection moves it. */
    static Object fresh(String text) {
        return new StringBuilder(text);
    }

    static String callStatic(Object a, Object c, Object e, Object f, Object h, Object i) {
        return Statics.join(a, 1L << 40, c, 0.5, e, f, 7, h, i);
    }

    static void callFailing() {
        Failing.run();
    }

    static String callVirtual(Shape shape, Object suffix) {
        return shape.name(suffix);
    }

    static String callInterface(Named named, Object suffix) {
        return named.name(suffix);
    }

    /** The appendix goes on the stack, after two other arguments. */
    static Supplier<String> capture(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h) {
        return () -> "" + a + b + c + d + e + f + g + h;
    }

    static String callHandle(MethodHandle handle, Object argument) throws Throwable {
        return (String) handle.invokeExact(argument);
    }

    public static void main(String[] args) throws Throwable {
        try {
            callVirtual(null, args);
        } catch (NullPointerException e) {
            System.out.println("null in " + e.getStackTrace()[0].getMethodName());
        }
        try {
            callInterface(null, args);
        } catch (NullPointerException e) {
            System.out.println("null in " + e.getStackTrace()[0].getMethodName());
        }
        MethodType type = MethodType.methodType(String.class, Object.class);
        MethodHandle valueOf = MethodHandles.lookup().findStatic(String.class, "valueOf", type);
        for (int round = 0; round < 2; round++) {
            try {
                callFailing();
            } catch (LinkageError e) {
                System.out.println(e.getClass());
            }
            System.out.println(callVirtual(Receivers.shape(round), fresh("!")));
            System.out.println(callInterface(Receivers.named(round), fresh("?")));
            System.out.println(callStatic(fresh("a"), fresh("c"), fresh("e"), fresh("f"), fresh("h"), fresh("i")));
            System.out.println(capture(fresh("a"), "b", fresh("c"), null, 5, fresh("f"), fresh("g"), fresh("h")).get());
            System.out.println(callHandle(valueOf, fresh("x")));
        }
    }
}
