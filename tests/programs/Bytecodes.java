// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled Bytecodes.run
// log: [jit] compiled Bytecodes.sparse

/** Stack shuffles, every kind of field and local, switches, and the wide forms. */
public class Bytecodes extends Cases {
    static boolean sz;
    static byte sb;
    static char sc;
    static short ss;
    static int si;
    static long sj;
    static float sf;
    static double sd;
    static volatile long svolatile;

    boolean z;
    byte b;
    char c;
    short s;
    int i;
    long j;
    float f;
    double d;
    Object o;
    volatile double ivolatile;

    enum Colour { RED, GREEN, BLUE }

    static long unusedLong() {
        return 5;
    }

    /** dup, dup_x1, dup_x2, dup2, dup2_x1, dup2_x2, pop and pop2. */
    long shuffles(int n) {
        int[] ints = {1, 2};
        long[] longs = {3, 4};
        double[] doubles = {5, 6};
        Object[] objects = new Object[1];
        int a = i = ints[0] = si = n;
        long e = j = longs[1] = sj = n * 3L << 33;
        double g = d = doubles[0] = sd = n / 4.0;
        Object h = o = objects[0] = ints;
        unusedLong();
        h.hashCode();
        long digest = mix(ints[0]++ + i++ * 3 + --ints[1] * 5 + (a += 1000) + a--, a);
        digest = mix(digest, longs[1]-- + j++ * 3 + (longs[0] <<= 2) + sj++ + e++ + e);
        return mix(digest, (long) (doubles[0]++ + d-- + (doubles[1] *= g) + ints[0] + longs[1] + j + d));
    }

    /** Neighbouring fields of each width, with values that need narrowing. */
    String fields(long n) {
        sz = z = n < 0;
        sb = b = (byte) n;
        sc = c = (char) n;
        ss = s = (short) n;
        si = i = (int) n;
        svolatile = sj = j = n;
        sf = f = n;
        ivolatile = sd = d = n;
        b += 200;
        c -= 70000;
        s >>>= 1;
        sb >>>= 1;
        return z + " " + sz + " " + mix(mix(b + 3L * c + 5L * s + 7L * i, j), sb + 3L * sc + 5L * ss + 7L * si)
                + " " + (long) (f + sf + d + sd + ivolatile - svolatile - sj);
    }

    /** The short forms of load and store for slots 0 to 3, in every type. */
    static double lowSlots(int n) {
        { long x = n; sd = x; } { float x = n, y = x + 1, w = y * 2; sd += w; } { double x = n, y = x; sd += y; }
        { int p = 4, q = p + 5; long x = q; sd += x; } { int p = 3; long x = p + 1L; sd += x; }
        { int p = 3; double x = p + 1.0; sd += x; } { Object p = null, q = p, r = q; sd += r == p ? 1 : 0; }
        return sd + slotZero(1L) + slotZero(2f) + slotZero(3.0) + slotZero("four");
    }

    static long slotZero(long x) {
        return x = x * 2;
    }

    static float slotZero(float x) {
        return x = x * 2;
    }

    static double slotZero(double x) {
        return x = x * 2;
    }

    static int slotZero(String x) {
        return (x = x.trim()) != "" ? x.length() : 0;
    }

    /** Locals past slot 255. */
    static double wideLocals(long n) {
        long a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, a21;
        long b0, b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11, b12, b13, b14, b15, b16, b17, b18, b19, b20, b21;
        long c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21;
        long d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, d10, d11, d12, d13, d14, d15, d16, d17, d18, d19, d20, d21;
        long e0, e1, e2, e3, e4, e5, e6, e7, e8, e9, e10, e11, e12, e13, e14, e15, e16, e17, e18, e19, e20, e21;
        long f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, f19, f20, f21;
        a0 = n;
        int count = (int) n;
        long big = a0 << 40;
        float single = count;
        double precise = single / 8;
        Object text = "wide";
        count += 30000;
        count--;
        return count + big + single + precise + text.toString().length();
    }

    static int dense(int key) {
        int result = 0;
        switch (key) {
            case -2: return 20;
            case -1: return 10;
            case 0:
            case 1: result = 5; break;
            case 3: result = 7; break;
            default: result = -1;
        }
        return result;
    }

    @SuppressWarnings("fallthrough")
    static int sparse(int key) {
        int result = 0;
        switch (key) {
            case Integer.MIN_VALUE: result += 1;
            case -1000: result += 2; break;
            default: result += 4;
            case 3: result += 8;
            case 1 << 20: result += 16; break;
            case Integer.MAX_VALUE: result += 32;
        }
        return result;
    }

    /** Tables whose bounds check overflows if it is done carelessly. */
    static int extremes(int key) {
        int high = switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
        return high + switch (key) {
            case Integer.MIN_VALUE -> 10;
            case Integer.MIN_VALUE + 1 -> 20;
            case Integer.MIN_VALUE + 2 -> 30;
            default -> 0;
        };
    }

    static int named(String key, Colour colour) {
        // "Aa" and "BB" have the same hash.
        int byName = switch (key) {
            case "Aa" -> 1;
            case "BB" -> 2;
            default -> 3;
        };
        return byName * switch (colour) {
            case RED -> 10;
            case GREEN, BLUE -> 100;
        };
    }

    /** Values that change places around a loop, and more of them than there are registers. */
    static long rotate(int turns) {
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, k = 9, l = 10, m = 11, n = 12, p = 13,
                q = 14, r = 15;
        double x = 0.5, y = 1.5;
        outer:
        for (int turn = 0; turn < turns; turn++) {
            long first = a;
            a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = k; k = l; l = m; m = n; n = p; p = q; q = r; r = first;
            double swapped = x;
            x = y;
            y = swapped;
            do {
                if (turn % 3 == 0) {
                    continue outer;
                } else if (turn == 7) {
                    break outer;
                }
                a += q << turn;
            } while (a % 4 == 1 && turn < 2);
        }
        return mix(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g, h + 2 * k + 3 * l + 4 * m + 5 * n + 6 * p + 7 * q)
                + r * (long) (x * 4 - y);
    }

    /** javac copies a finally block for each way into it, so this loop is too long for a 16-bit jump. */
    static long longJumps(long n) {
        for (int turn = 0; turn < 2; turn++) {
            try { n++; } finally { try { n *= 3; } finally { try { n++; } finally { try { n *= 5; } finally {
            try { n++; } finally { try { n *= 7; } finally { try { n++; } finally {
                n += new long[] {10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29}[turn];
                n += new long[] {30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49}[turn];
            } } } } } } }
        }
        return n;
    }

    static final int[] KEYS = {Integer.MIN_VALUE, -1000, -2, -1, 0, 2, 3, 4, 1 << 20, Integer.MAX_VALUE};

    @Override
    protected void run() {
        see("shuffles", shuffles(9));
        see("fields", fields(0x8182838485868788L));
        see("low slots", lowSlots(6));
        see("wide locals", wideLocals(3));
        for (int key : KEYS) {
            see(key, dense(key) * 10000 + sparse(key) * 100 + extremes(key));
        }
        see("names", named("Aa", Colour.RED) + named("BB", Colour.BLUE) + named("C#", Colour.GREEN));
        see("rotate", rotate(5) + rotate(20));
    }

    public static void main(String[] args) throws Throwable {
        new Bytecodes().coldThenHot();
        System.out.println("long jumps: " + longJumps(1));
    }
}
