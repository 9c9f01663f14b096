// options: -XX:-BackgroundCompilation
// log: [jit] compiled FloatingPoint.floats
// log: [jit] compiled FloatingPoint.doubles

/** Every float and double operator and conversion on edge values, and the native methods of StrictMath. */
public class FloatingPoint extends Cases {
    static final double[] VALUES = {
        0.0, -0.0, 1.0, -2.5, 0.1, 3e9, -1e19, Double.MIN_VALUE, Double.MAX_VALUE, Double.NEGATIVE_INFINITY, Double.NaN,
    };
    static final long[] LONGS = {-1, 16777217, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, Long.MIN_VALUE};

    enum Operator { ADD, SUB, MUL, DIV, REM, NEG, IDENTITIES, COMPARE, TO_INT, TO_LONG, RESIZE, MIN, MAX, ABS, ROUND }

    static long bits(float value) {
        return Float.floatToIntBits(value);
    }

    static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    static long floats(Operator operator, float a, float b) {
        return switch (operator) {
            case ADD -> bits(a + b);
            case SUB -> bits(a - b);
            case MUL -> bits(a * b);
            case DIV -> bits(a / b);
            case REM -> bits(a % b);
            case NEG -> bits(-a);
            case IDENTITIES -> bits(a + 0f) + 3 * bits(a * 0f) + 5 * bits(a - a) + 7 * bits(0f - a) + bits(a * 2f / 1f);
            case COMPARE -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a > b ? 16 : 0)
                    | (a >= b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0) | (a == a ? 256 : 0);
            case TO_INT -> (int) a + 3L * (char) a;
            case TO_LONG -> (long) a;
            case RESIZE -> bits((double) a);
            case MIN -> bits(Math.min(a, b));
            case MAX -> bits(Math.max(a, b));
            case ABS -> bits(Math.abs(a));
            case ROUND -> Math.round(a);
        };
    }

    static long doubles(Operator operator, double a, double b) {
        return switch (operator) {
            case ADD -> bits(a + b);
            case SUB -> bits(a - b);
            case MUL -> bits(a * b);
            case DIV -> bits(a / b);
            case REM -> bits(a % b);
            case NEG -> bits(-a);
            case IDENTITIES -> mix(mix(bits(a + 0.0), bits(a * 0.0)), mix(bits(a - a), bits(0.0 - a)
                    + bits(a / 10 * 1.0)));
            case COMPARE -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a > b ? 16 : 0)
                    | (a >= b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0) | (a == a ? 256 : 0);
            case TO_INT -> (int) a + 3L * (byte) a;
            case TO_LONG -> (long) a;
            case RESIZE -> bits((float) a);
            case MIN -> bits(Math.min(a, b));
            case MAX -> bits(Math.max(a, b));
            case ABS -> mix(bits(Math.abs(a)), bits(Math.sqrt(a)));
            case ROUND -> mix(mix(bits(Math.floor(a)), bits(Math.ceil(a))), mix(bits(Math.rint(a)), Math.round(a)));
        };
    }

    static long fromIntegers(long value) {
        return mix(mix(bits((float) value), bits((double) value)), bits((float) (int) value)
                + bits((double) (int) value));
    }

    @Override
    protected void run() {
        for (Operator operator : Operator.values()) {
            long floatDigest = 0;
            long doubleDigest = 0;
            for (double a : VALUES) {
                for (double b : VALUES) {
                    floatDigest = mix(floatDigest, floats(operator, (float) a, (float) b));
                    doubleDigest = mix(doubleDigest, doubles(operator, a, b));
                }
            }
            see("float " + operator, floatDigest);
            see("double " + operator, doubleDigest);
        }
        long digest = 0;
        for (int i = 0; i < 1000; i++) {
            digest = mix(digest, fromIntegers(LONGS[i % LONGS.length]));
        }
        see("from integers", digest);
    }

    public static void main(String[] args) throws Throwable {
        new FloatingPoint().coldThenHot(2);
        for (double x : new double[] {0.5, -3.0, 1e10}) {
            double[] results = {
                StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.asin(x), StrictMath.acos(x),
                StrictMath.atan(x), StrictMath.log(x), StrictMath.log10(x), StrictMath.log1p(x), StrictMath.expm1(x),
                StrictMath.sinh(x), StrictMath.cosh(x), StrictMath.tanh(x), StrictMath.atan2(x, 2), StrictMath.exp(x),
                StrictMath.pow(x, 3), StrictMath.IEEEremainder(x, 7), StrictMath.cbrt(x),
            };
            for (double result : results) {
                System.out.print((float) result + " ");
            }
            System.out.println(x);
        }
    }
}
