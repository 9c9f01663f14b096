import jdk.internal.misc.Unsafe;

/** Pairs of methods for `snapshots.rs`: in the first an optimization fires, and in the second it must not. */
class Cases {
    int count, other;
    volatile int flag;
    Object link;

    static void opaque() {}

    static int folds(int x, int y) { return (x + 1 + 2) * 8 - (x + y) + (y + x) * (y - y + 1); }
    static float keepsFloats(float x) { return x + 0f - x; }

    int forwardsLoads(Cases that) { count = 5; that.other = 6; return count + that.other; }
    int keepsLoads(Cases that) { count = 5; that.count = 6; return count + other + flag + other; }

    void overwrites() { count++; other++; count++; }
    void mayBeSeen(Cases that) { count = 1; that.other = 2; count = 3; other = that.count; count = 4; }

    static int dropsChecks(Object o) { return o instanceof Cases ? ((Cases) o).count : 0; }
    static int keepsChecks(Object o, Object p) { return o instanceof Cases ? ((Cases) p).count : 0; }

    static int hoists(Cases c, int n) { int s = 0; for (int i = 0; i < n; i++) s += c.count * n; return s; }
    static int staysInLoop(Cases c, Cases d, int n) {
        int s = 0;
        for (int i = 0; i < n; i++) { if (c != null) s += c.other; s += d.count; d.count = i; }
        return s;
    }

    static int dividesOnce(int n, int k) { int s = 0; for (int i = 0; i < n / k; i++) s = s * s + i; return s; }

    static int counted(int[] a) { int s = 0; for (int i = 0; i < a.length; i++) s += a[i]; return s; }
    static void predicated(int[] a, int from, int to) { for (int i = from; i < to; i++) a[i + 1] = 0; }
    static void notCounted(int[] a, int to) { for (int i = 1; i < to; i *= 2) a[i] = 0; }

    static void scaled(int[] a, int[] b, int n) { for (int i = 0, j = 5; i < n; i += 2) a[3 * i + 1] = b[j--]; }

    static int unrolled(int n) { int s = 0; for (int i = 0; i < n; i++) s ^= s + i; return s; }
    static int retreats(int[] a) {
        for (int i = 0; i < a.length; i++) { if (a[i] >= 0) continue; return i; }
        return -1;
    }
    static void storesThenLeaves(int[] a, int n) { for (int i = 0; i < n; i++) { if (a[0]++ != i) continue; break; } }
    static int flattened(int x) { for (int i = 0; i < 3; i++) x *= x + i; return x; }
    static int onlyShort(int x, int n) { for (int i = 0; i < (n & 63); i++) x *= x + i; return x; }

    static void axpy(double a, double[] x, double[] y) { for (int i = 0; i < y.length; i++) y[i] += a * x[i + 1]; }
    static double dot(double[] x) { double s = 0; for (int i = 0; i < x.length; i++) s += x[i] * x[i]; return s; }

    static int byConstant(int x) { return x / 10; }
    static int byVariable(int x, int y) { return x / y; }

    static int selects(int x, int y) { return x < y ? x + 1 : y; }
    static int selectsField(int x, Cases c) { return c.count < x ? c.other : x; }
    static int keepsBranch(int x, Cases c) { return x < 0 ? c.count : 0; }

    static boolean isDigit(int c) { return c >= '0' && c <= '9'; }
    static void threads(int c) { if (isDigit(c)) opaque(); }
    static boolean keepsPhi(int c) { boolean digit = isDigit(c); if (digit) opaque(); return digit; }

    static int compares(long a, long b) { int c = Long.compare(a, b); return c == 0 ? 5 : c < 0 ? 6 : 7; }
    static void threadsTwice(int c, boolean b) { if (b ? isDigit(c) : isDigit(-c)) opaque(); }

    static Cases fresh(Object o) { Cases c = new Cases(); c.link = o; return c; }
    static Cases stale(Object o) { Cases c = new Cases(); opaque(); c.link = o; return c; }

    static int[] clones(int[] a) { return a.clone(); }
    static int[] zeroes(int n) { return new int[n]; }

    static int branches(long x) { if (x > 0) return 1; opaque(); return 2; }

    static abstract class Animal { abstract int legs(); int eyes() { return 2; } }
    static class Bird extends Animal implements Flier, Pet {
        int legs() { return 2; }
        public int wings() { return 2; }
        public int age() { return 1; }
    }
    static class Dog extends Animal implements Pet { int legs() { return 4; } public int age() { return 7; } }
    static int eyes(Animal a) { return a.eyes(); }
    static int legs(Animal a) { return a.legs(); }

    interface Flier { int wings(); }
    interface Pet { int age(); }
    static int wings(Flier f) { return f.wings(); }
    static int age(Pet p) { return p.age(); }

    record Leash(Animal animal) {}
    static class Pen { Animal animal; }
    static Object published;
    static int captured() { Leash leash = new Leash(new Dog()); published = leash; opaque(); return leash.animal.legs(); }
    static int escaped() { Pen pen = new Pen(); pen.animal = new Dog(); published = pen; opaque(); return pen.animal.legs(); }

    static final class Weak extends java.lang.ref.WeakReference<Object> { Weak() { super(null); } }
    static void awaits(Weak weak) { while (weak.get() != null) {} }

    synchronized int locked() { return count; }
    static int callsLocked(Cases c) { return c.locked(); }

    static int locksTwice(Cases c) { return c.locked() + c.locked(); }
    static int trapsBetweenLocks(Cases c, int[] a) { return c.locked() + a[0] + c.locked(); }

    static Object knowsCaller() { return java.lang.invoke.MethodHandles.lookup(); }
    static Object asksForCaller() { return jdk.internal.reflect.Reflection.getCallerClass(); }
    static int modifiers(Class<?> c) { return c.getModifiers(); }

    static int catches() { try { opaque(); return 0; } catch (IllegalStateException e) { return 1; } }
    static int catchesOwn(Error e) { try { throw e; } catch (Error same) { return 1; } }

    static int replaced(int x, boolean twice, int[] a) {
        Cases c = new Cases();
        c.link = new int[] {x};
        synchronized (c) { c.count = x; if (twice) c.count += x; }
        return c.count + a[0] + ((int[]) c.link)[0];
    }
    static int merged(boolean fresh, Cases old) { return (fresh ? new Cases() : old).count; }

    record Span(int from, int to) {}
    static Span waits(int[] a) { return new Span(a[0], a[1]); }
    static class Leaky { int size; Leaky(Cases c) { c.link = this; size = c.count; } }
    static Leaky leaks(Cases c) { return new Leaky(c); }

    static int unboxed(int x, int[] a) { Integer box = x; return a[0] + box; }
    static boolean sameBox(int x, Integer other) { return Integer.valueOf(x) == other; }

    static boolean swaps(Unsafe u, Object o, Object x) { return u.compareAndSetReference(o, 24, null, x); }
}
