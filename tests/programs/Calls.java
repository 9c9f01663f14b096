// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled Calls.run

/** Dispatch of every kind, and argument lists that overflow the registers. */
public class Calls extends Cases {
    interface Named {
        default String name() {
            return secret();
        }

        private String secret() {
            return "Named";
        }

        static String kind() {
            return "interface";
        }
    }

    interface Left extends Named {
        @Override
        default String name() {
            return "Left";
        }
    }

    interface Right extends Named {}

    interface Sized {
        int size();

        @Override
        String toString();
    }

    static class Plain implements Right {}

    static class Diamond implements Right, Left {}

    static class Both extends Plain implements Left {
        @Override
        public String name() {
            return Left.super.name() + "+" + super.name();
        }
    }

    /** Leaves an interface method to its subclasses. */
    abstract static class Miranda implements Sized, Named {}

    static class Small extends Miranda {
        @Override
        public int size() {
            return 1;
        }

        private int hidden() {
            return 10;
        }

        Object covariant() {
            return "Small";
        }
    }

    static class Large extends Small {
        @Override
        public int size() {
            return super.size() + 100;
        }

        int hidden() {
            return 20;
        }

        @Override
        String covariant() {
            return "Large";
        }
    }

    static class Provider {
        public String name() {
            return "Provider";
        }
    }

    /** A superclass's method beats a default. */
    static class Inheritor extends Provider implements Left {}

    static final Named[] NAMED = {new Plain(), new Diamond(), new Both(), new Small(), new Large(), new Inheritor()};
    static final Small[] SMALL = {new Small(), new Large()};

    interface Mixed {
        double many(byte a, double b, long c, float d, Object e, int f, double g, short h, float i, long j, char k,
                double l, String m, float n, boolean o, double p, int q, float r, double s, long t, float u, int[] v);
    }

    static class Adder implements Mixed {
        @Override
        public double many(byte a, double b, long c, float d, Object e, int f, double g, short h, float i,
                long j, char k,
                double l, String m, float n, boolean o, double p, int q, float r, double s, long t, float u, int[] v) {
            return Calls.many(v, u, t, s, r, q, p, o, n, m, l, k, j, i, h, g, f, e, d, c, b, a);
        }
    }

    static synchronized double many(int[] v, float u, long t, double s, float r, int q, double p, boolean o, float n,
            String m, double l, char k, long j, float i, short h, double g, int f, Object e, float d, long c, double b,
            byte a) {
        return a + 2 * b + 3 * c + 5 * d + 7 * e.hashCode() + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j
                + 29 * k + 31 * l
                + 37 * m.length() + 41 * n + (o ? 43 : 0) + 47 * p + 53 * q + 59 * r + 61 * s + 67 * t + 71 * u + v[0];
    }

    /** Passes its stack arguments on in another order. */
    static long permute(int depth, long a, int b, long c, int d, long e, int f, long g, int h, long i, int j) {
        return depth == 0
                ? a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j
                : permute(depth - 1, i, j, a, b, c, d, e, f, g, h) * 3 + i - j;
    }

    static byte narrow(int value) {
        return (byte) value;
    }

    static int count(Object... values) {
        return values.length;
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    final Mixed mixed = new Adder();

    @Override
    protected void run() {
        for (Named named : NAMED) {
            see(named.getClass(), named.name());
            see("  is", (named instanceof Left ? 1 : 0) + (named instanceof Right ? 2 : 0)
                    + (named instanceof Sized ? 4 : 0) + (named instanceof Small ? 8 : 0));
        }
        for (Small small : SMALL) {
            Miranda miranda = small;
            Sized sized = small;
            see(small.covariant(), miranda.size() + sized.size() + small.hidden() + (sized.equals(small) ? 1000 : 0));
        }
        see("static", Named.kind());
        see("many", mixed.many((byte) -1, 2.5, 3L << 33, 4.25f, 5, -6, 7.5, (short) -8, 9.5f, -10L << 32, '\uffff',
                12.5, "thirteen", 14.5f, true, 16.5, 17, 18.5f, 19.5, 20L << 34, 21.5f, new int[] {22}));
        see("permute", permute(3, 1L << 40, -2, 3, 4, -5L << 35, 6, 7, -8, 9, 10));
        see("results", narrow(0x1280) + count() + count(1, 2.0, "3") + fibonacci(5));
    }

    public static void main(String[] args) throws Throwable {
        new Calls().coldThenHot();
    }
}
