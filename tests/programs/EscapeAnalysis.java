// options: -Xmx24m -XX:-BackgroundCompilation
// log: [deoptimization] rebuilt 3 objects and 0 locks in EscapeAnalysis.nested
// log: [deoptimization] rebuilt 1 objects and 2 locks in EscapeAnalysis.locked
// log: [deoptimization] rebuilt 1 objects and 0 locks in EscapeAnalysis.boxed
// log: [deoptimization] rebuilt 1 objects and 0 locks in EscapeAnalysis.constructing
// log: [deoptimization] rebuilt 1 objects and 0 locks in EscapeAnalysis.invalidated
// log: [deoptimization] rebuilt 1 objects and 1 locks in EscapeAnalysis.caught
import java.util.Arrays;

/** Compiled code has objects that it never allocates, and is deoptimized while they are in use. */
public class EscapeAnalysis {
    static final int HOT = 12_000;

    static class Mixed {
        byte small;
        char letter;
        long wide;
        double real;
        Object link;

        synchronized boolean add(int amount, boolean rare) {
            wide += amount;
            return rare && Thread.holdsLock(this);
        }
    }

    static String nested(int x, boolean rare) {
        Mixed outer = new Mixed(), inner = new Mixed();
        outer.link = inner;
        inner.link = new int[] {x, x + 1};
        for (int i = 0; i < 3; i++) {
            outer.small += x;
            if (i != 1) inner.real += 0.5;
        }
        inner.letter = (char) -x;
        if (!rare) return null;
        return outer.small + " " + inner.real + " " + (int) inner.letter + " " + (outer.link == inner) + " "
                + Arrays.toString((int[]) inner.link);
    }

    static String locked(int x, boolean rare) {
        Mixed mixed = new Mixed();
        boolean held;
        synchronized (mixed) {
            held = mixed.add(x, rare);
        }
        return held ? mixed.wide + " " + Thread.holdsLock(mixed) : null;
    }

    static String boxed(int x, boolean rare) {
        Integer box = x;
        return rare ? box + " " + (box == Integer.valueOf(x)) : null;
    }

    static class Pair {
        final int first;
        final String second;

        Pair(int first, boolean rare) {
            this.first = first;
            second = rare ? "after " + this.first : null;
        }
    }

    static Pair last;

    static String constructing(int x, boolean rare) {
        last = new Pair(x, rare);
        return last.second;
    }

    static class Base {
        int value() { return 1; }
    }

    static class Late extends Base {
        int value() { return 2; }
    }

    static Base base = new Base();

    interface Step {
        Object run() throws Exception;
    }

    static final Step[] STEPS = {() -> null, () -> "one", () -> 2, () -> 3L, () -> 4.0};

    static String invalidated(int x, Step step) throws Exception {
        Mixed mixed = new Mixed();
        mixed.wide = x + base.value();
        mixed.link = step;
        Object result = step.run();
        return result instanceof StringBuilder ? result + " " + mixed.wide + " " + (mixed.link == step) : null;
    }

    static String caught(int x, Step step) throws Exception {
        Mixed mixed = new Mixed();
        try {
            synchronized (mixed) {
                mixed.wide = x;
                step.run();
            }
            return null;
        } catch (IllegalStateException e) {
            return e.getMessage() + " " + mixed.wide + " " + Thread.holdsLock(mixed);
        }
    }

    record Link(Link next, long padding) {}

    /** The failing allocation is the one that waits for its constructor. */
    static String exhausts(int most) {
        Link list = null;
        try {
            for (int i = 0; i < most; i++) list = new Link(list, 1000 / (i + 1));
            return list == null ? "empty" : "fits";
        } catch (OutOfMemoryError e) {
            list = null;
            return "caught";
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < HOT; i++) {
            nested(i, false);
            locked(i, false);
            boxed(i, false);
            constructing(i, false);
            invalidated(i, STEPS[i % STEPS.length]);
            caught(i, STEPS[i % STEPS.length]);
            exhausts(i % 3);
        }
        System.out.println(nested(100, true));
        System.out.println(locked(7, true));
        System.out.println(boxed(-5, true));
        System.out.println(constructing(9, true));
        System.out.println(invalidated(40, () -> {
            base = (Base) Class.forName("EscapeAnalysis$Late").getDeclaredConstructor().newInstance();
            System.gc();
            return new StringBuilder("loaded");
        }));
        System.out.println(caught(11, () -> {
            throw new IllegalStateException("thrown");
        }));
        System.out.println(exhausts(Integer.MAX_VALUE));
    }
}
