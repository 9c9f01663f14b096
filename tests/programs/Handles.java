// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled Handles.run

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.lang.invoke.WrongMethodTypeException;

/** Method handles of each kind, constant and not, with combinators, call sites and variable handles. */
public class Handles extends Cases {
    static final MethodHandle WEIGH;
    static final MethodHandle VIRTUAL;
    static final MethodHandle INTERFACE;
    static final MethodHandle SPECIAL;
    static final MethodHandle CONSTRUCTOR;
    static final MethodHandle GETTER;
    static final MethodHandle GUARDED;
    static final VarHandle COUNT;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();
    static MethodHandle variable;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            variable = WEIGH = lookup.findStatic(Handles.class, "weigh", methodType(double.class, int.class, long.class,
                    double.class, String.class, float.class, long.class, int.class, Object.class, long.class));
            VIRTUAL = lookup.findVirtual(Object.class, "toString", methodType(String.class));
            INTERFACE = lookup.findVirtual(CharSequence.class, "charAt", methodType(char.class, int.class));
            SPECIAL = lookup.findSpecial(Handles.class, "secret", methodType(long.class), Handles.class);
            CONSTRUCTOR = lookup.findConstructor(StringBuilder.class, methodType(void.class, String.class));
            GETTER = lookup.findGetter(Handles.class, "count", long.class);
            GUARDED = MethodHandles.catchException(MethodHandles.insertArguments(INTERFACE, 0, "abc"),
                    IndexOutOfBoundsException.class,
                    MethodHandles.dropArguments(MethodHandles.constant(char.class, '?'), 0, Throwable.class));
            COUNT = lookup.findVarHandle(Handles.class, "count", long.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    long count;

    static double weigh(int a, long b, double c, String d, float e, long f, int g, Object h, long i) {
        return a + 2 * b + 3 * c + 5 * d.length() + 7 * e + 11 * f + 13 * g + 17 * h.hashCode() + 19 * i;
    }

    private long secret() {
        return count + 1;
    }

    static int throughSite() throws Throwable {
        return (int) THROUGH_SITE.invokeExact();
    }

    @Override
    protected void run() throws Throwable {
        see("exact", (double) WEIGH.invokeExact(1, 2L << 32, 3.5, "four", 5.5f, 6L, 7, (Object) 8, 9L));
        see("converted", (Object) variable.invoke((byte) 1, 2, 3.5f, "four", 5, 6, Integer.valueOf(7), 8, '\t'));
        see("virtual", (String) VIRTUAL.invokeExact((Object) (StringBuilder) CONSTRUCTOR.invokeExact("built")));
        see("interface", (char) INTERFACE.invokeExact((CharSequence) "abc", 1));
        see("caught", "" + (char) GUARDED.invokeExact(2) + (char) GUARDED.invokeExact(3));
        COUNT.setVolatile(this, 5L);
        see("swapped", (boolean) COUNT.compareAndSet(this, 5L, 6L) + " " + (long) COUNT.getAndAdd(this, 1L << 40));
        see("field", (long) GETTER.invokeExact(this) + (long) SPECIAL.invokeExact(this));
        see("element", (int) ELEMENT.compareAndExchange(new int[] {3, 4}, 1, 4, 5));
        see("site", throughSite() + throughSite());
    }

    public static void main(String[] args) throws Throwable {
        new Handles().coldThenHot();
        SITE.setTarget(MethodHandles.constant(int.class, 2));
        System.out.println("retargeted: " + throughSite());
        try {
            VIRTUAL.invokeExact(1);
        } catch (WrongMethodTypeException e) {
            System.out.println(e.getMessage());
        }
    }
}
