// options: -XX:-BackgroundCompilation -XX:CompileThreshold=100
// log: [jit] compiled Finalizers.create
// log: [deoptimization] invalidated Finalizers$Plain.<init> (Finalizers$Late was loaded)

import java.lang.reflect.Field;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import sun.misc.Unsafe;

/** An object is finalized once if `Object.<init>` has completed for it or it is a clone, and otherwise never. */
@SuppressWarnings("deprecation")
public class Finalizers {
    static final int ROUNDS = 300;
    static final Map<String, Integer> finalized = new ConcurrentSkipListMap<>();

    static class Base {
        Base(int unused) {}
    }

    static class Tracked extends Base implements Cloneable {
        String kind;

        Tracked(String kind, int early, int late) {
            super(1 / early);
            this.kind = kind;
            kind += 1 / late;
        }

        protected void finalize() {
            finalized.merge(kind == null ? "never constructed" : kind, 1, Integer::sum);
        }

        Tracked copy() throws CloneNotSupportedException {
            return (Tracked) clone();
        }
    }

    static class Silenced extends Tracked {
        Silenced() {
            super("silenced", 1, 1);
        }

        protected void finalize() {}
    }

    static class Plain {}

    static class Late extends Plain {
        protected void finalize() {
            finalized.merge("loaded late", 1, Integer::sum);
        }
    }

    static void create(Unsafe unsafe) throws Exception {
        new Tracked("whole", 1, 1).copy().kind = "clone";
        new Silenced();
        new Base(0);
        unsafe.allocateInstance(Tracked.class);
        for (int early = 0; early < 2; early++) {
            try {
                new Tracked("failed after super()", early, 0);
            } catch (ArithmeticException expected) {
                continue;
            }
        }
    }

    static int total() {
        return finalized.values().stream().mapToInt(count -> count).sum();
    }

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (int round = 0; round < ROUNDS; round++) {
            create((Unsafe) field.get(null));
            new Plain();
        }
        for (int round = 0; round < ROUNDS; round++) {
            Class.forName("Finalizers$Late").getDeclaredConstructor().newInstance();
        }
        // The further rounds would find any object that was registered wrongly.
        for (int round = 0; round < 3 || total() < 4 * ROUNDS; round++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(finalized);
    }
}
