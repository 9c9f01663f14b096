import java.lang.reflect.*;

/** Each public method takes two longs. `main` prints what it gives for a grid of them: the oracle of `native.rs`. */
public class Programs {
    static final long[] VALUES = {
        0, 1, -1, 2, 3, 7, -7, 10, 31, 33, 64, 100, 255, -128, 65535, 1000003, Integer.MAX_VALUE, Integer.MIN_VALUE,
        1L << 32, Long.MAX_VALUE, Long.MIN_VALUE, 0x123456789abcdefL, -0x7654321fedcba98L, 0x7ff8000000000000L,
        0x7ff0000000000000L, 0xfff0000000000000L, 0x4059000000000000L, 0xc1e0000000200000L, 0x7fc00000L, 0x4f000000L,
    };

    public static void main(String[] arguments) throws Exception {
        StringBuilder out = new StringBuilder();
        for (Method method : Programs.class.getDeclaredMethods()) {
            if (!Modifier.isPublic(method.getModifiers()) || method.getParameterCount() != 2) continue;
            for (long a : VALUES) {
                for (long b : VALUES) {
                    Object result;
                    try {
                        result = method.invoke(null, a, b);
                    } catch (InvocationTargetException e) {
                        result = e.getCause().getClass().getSimpleName();
                    }
                    out.append(method.getName() + " " + a + " " + b + " " + result + "\n");
                }
            }
        }
        System.out.print(out);
    }

    static long mix(long hash, long value) { return hash * 1000003 + value; }
    static long bits(double value) { return value != value ? 1 : Double.doubleToRawLongBits(value); }
    static double real(long bits) { return Double.longBitsToDouble(bits); }
    static float single(long bits) { return Float.intBitsToFloat((int) bits); }

    public static long ints(long a, long b) {
        int x = (int) a, y = (int) b;
        long h = mix(mix(x + y, y - x), mix(x * y, -x));
        h = mix(mix(h, x << y), mix(x >> y, x >>> y));
        h = mix(mix(h, (byte) x + (char) y + (short) x), (x & y) ^ (x | 77));
        return mix(mix(h, 1 << y), mix(5 - x, (x << 7 | x >>> 25) + (x << 33) + x * 8 + (x - Integer.MIN_VALUE)));
    }

    public static long longs(long a, long b) {
        long h = mix(mix(a << b, a >> b), mix(a >>> b, -3L >>> b));
        return mix(mix(h, a - b), mix(a & 0xffffffffL, (b ^ 0x8000000000L) + (int) a + (a << 13 | a >>> 51)));
    }

    public static long intDivision(long a, long b) { return mix((int) a / (int) b, (int) a % (int) b) + 100 / (int) b; }
    public static long longDivision(long a, long b) { return mix(a / b, a % b); }

    public static long constantDivisors(long a, long b) {
        int x = (int) (a + b);
        long y = a - b, h = mix(mix(x / 2, x % 2), mix(x / 3, x % 7));
        h = mix(mix(h, x / -8), mix(x % -10, x / 641));
        h = mix(mix(h, x / Integer.MIN_VALUE), mix(x % Integer.MIN_VALUE, x / Integer.MAX_VALUE));
        h = mix(mix(h, (x & 0xffff) / 16), mix((x >>> 1) % 32, x / -1 + x % -1));
        h = mix(mix(h, y / 7), mix(y % 1000000007, y / -4096));
        return mix(mix(h, y / Long.MIN_VALUE), mix(y % Long.MIN_VALUE, y / Long.MAX_VALUE + y / -3 + y % 2));
    }

    public static long comparisons(long a, long b) {
        double x = real(a), y = real(b);
        float f = single(a), g = single(b);
        int h = (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x > y ? 4 : 0) | (x >= y ? 8 : 0) | (x == y ? 16 : 0);
        h |= (!(f < g) ? 32 : 0) | (!(f <= g) ? 64 : 0) | (!(f > g) ? 128 : 0) | (!(f >= g) ? 256 : 0) | (f != g ? 512 : 0);
        return mix(mix(h, Long.compare(a, b)), Integer.compareUnsigned((int) a, (int) b));
    }

    public static long conversions(long a, long b) {
        long h = mix(mix((int) real(a), (long) real(a)), mix((int) single(b), (long) single(b)));
        h = mix(mix(h, bits((float) real(a))), mix(bits(a), bits((float) b)));
        return mix(mix(h, bits((int) a)), bits((float) (int) b));
    }

    public static long floats(long a, long b) {
        double x = real(a), y = b;
        float f = single(a), g = (int) b;
        long h = mix(mix(bits(x + y), bits(y - x)), mix(bits(x * y), bits(1.5 / x)));
        return mix(mix(h, bits(-x)), mix(bits(f / g - f * 0.1f), bits(-f)));
    }

    public static long intrinsics(long a, long b) {
        int x = (int) a, y = (int) b;
        long h = mix(mix(Math.min(x, y), Math.max(a, b)), mix(Math.abs(x), Math.abs(b)));
        h = mix(mix(h, Long.bitCount(a) + Integer.bitCount(y)), mix(Long.reverseBytes(a), Integer.reverseBytes(y)));
        h = mix(h, Long.numberOfLeadingZeros(a) * 100 + Integer.numberOfTrailingZeros(y));
        h = mix(mix(h, Math.multiplyHigh(a, b)), mix(bits(Math.sqrt(real(a))), bits(Math.abs(single(b)))));
        return mix(mix(h, bits(Math.floor(a / 3.0))), mix(bits(Math.ceil(b / 7.0)), bits(Math.rint(a / 2.0))));
    }

    public static long fused(long a, long b) { return bits(Math.fma(a, 0.1, -0.1 * b)) + bits(Math.fma(a, 0.3f, b)); }

    @SuppressWarnings("fallthrough")
    public static long switches(long a, long b) {
        long h;
        switch ((int) a) {
            case -1: h = 5; break;
            case 0: h = 6; break;
            case 1: h = 7; break;
            case 2: case 3: b++;
            case 4: h = b; break;
            case 5: h = 9; break;
            case 6: h = 10; break;
            case 7: h = -b; break;
            case 9: h = 12; break;
            case 10: h = 13; break;
            default: h = 99;
        }
        switch ((int) b) {
            case Integer.MIN_VALUE: return h + 1;
            case -128: return h + 2;
            case 33: case 34: return h + 3;
            case 1000003: return h + 4;
            case Integer.MAX_VALUE: return h + 5;
            default: return h;
        }
    }

    public static long pressure(long a, long b) {
        long c = a + 1, d = b + 2, e = a ^ b, f = 4, g = 5, h = 6, i = 7, j = 8, k = 9, l = 10, m = 11, n = 12, o = 13;
        double x = 1, y = 2;
        for (int round = 0; round < 20; round++) {
            long t = a; a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = t;
            i += j >> k; j ^= k / (l | 1); k -= l * m; l += m << round; m ^= n; n += o; o -= a;
            double z = x; x = y + round; y = z;
            if ((a & 3) == 0) i = opaque(a, x, b, c, y, d, e, f, g, (int) h, 0x100000000L, 2.5f);
        }
        return mix(mix(mix(a, b), mix(c, d)), mix(e + f + g, h + i + j)) + mix(k + l + m, n + o) + bits(x - y);
    }

    static long opaque(long a, double x, long b, long c, double y, long d, long e, long f, long g, int h, long i, float z) {
        return mix(mix(mix(a, b), mix(c, d)), mix(mix(e, f), mix(g, h))) + i + bits(x * y + z);
    }

    public static long arrays(long a, long b) {
        int n = (int) a & 31;
        byte[] bytes = new byte[n];
        char[] chars = new char[n];
        short[] shorts = new short[n + 1];
        double[] doubles = new double[n];
        boolean[] flags = new boolean[40];
        for (int i = 0; i < n; i += 2) {
            bytes[i] = (byte) (b >> i); chars[i] = (char) (b * i); shorts[i + 1] = (short) b; doubles[i] = b; flags[i] = b > i;
        }
        long h = 0;
        for (int i = n - 1; i >= 0; i--) h = mix(h, bytes[i] + chars[i] + shorts[i] + bits(doubles[i]) + (flags[i] ? 1 : 0));
        return h;
    }

    static int[] filled(int length) {
        int[] array = new int[length];
        for (int i = 0; i < array.length; i++) array[i] = i * i;
        return array;
    }

    public static long bounds(long a, long b) {
        int[] array = filled(34);
        int first = (int) a, last = (int) b, sum = 0;
        if (first >= last) return -1;
        for (int i = first; i <= last; i++) sum += array[i];
        return sum;
    }

    public static long offsetBounds(long a, long b) {
        int[] array = filled(40);
        int offset = (int) a, sum = 0;
        for (int i = (int) b & 63 | 1; i > 0; i--) sum += array[i + offset - 1];
        return sum;
    }

    public static long aliases(long a, long b) {
        int[] first = filled(8), second = a > b ? first : filled(8);
        int before = first[3];
        second[(int) b & 7] = 1000;
        long h = mix(before, first[3]);
        for (int i = 0; i < 8; i++) { h = mix(h, first[2]); second[i] += i; }
        return h;
    }

    public static long copies(long a, long b) {
        int[] array = filled(40), copy = array.clone();
        System.arraycopy(array, (int) a & 15, copy, (int) b & 15, 20);
        long h = 0;
        for (int value : copy) h = mix(h, value);
        return h;
    }

    interface Sized { long size(); }
    static abstract class Shape { long side; Shape next; abstract long area(); }
    static class Square extends Shape implements Sized {
        long area() { return side * side; }
        public long size() { return side; }
    }
    static class Line extends Shape { long area() { return 1; } }
    static final class Cube extends Square { long area() { return 6 * super.area(); } }

    static Shape opaqueShape(long kind) {
        return kind % 4 == 0 ? null : kind % 4 == 1 ? new Line() : kind % 4 == 2 ? new Square() : new Cube();
    }

    public static long objects(long a, long b) {
        Shape list = null;
        for (int i = 0; i < 6; i++) {
            Shape shape = opaqueShape(a >>> i);
            if (shape == null) continue;
            synchronized (shape) { shape.side = b + i; }
            shape.next = list;
            list = shape;
        }
        long h = 0;
        for (Shape shape = list; shape != null; shape = shape.next) {
            h = mix(h, shape.area() + (shape instanceof Sized sized ? sized.size() : 0) + (shape instanceof Cube ? 1 : 0));
        }
        return h;
    }

    public static long casts(long a, long b) {
        Square square = (Square) opaqueShape(a);
        Shape[] shapes = b > 0 ? new Square[1] : new Shape[1];
        shapes[0] = opaqueShape(b);
        return square.area();
    }

    static boolean isBetween(long value, long low, long high) { return value >= low && value < high; }

    public static long booleans(long a, long b) {
        long h = 0;
        for (int i = -2; i < 4; i++) if (isBetween(a, i, b) || !isBetween(b, a, 50)) h = mix(h, i + 3);
        return h;
    }

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    public static long recursion(long a, long b) { return fibonacci((int) (a + b) & 7); }
}
