// options: -XX:-BackgroundCompilation
// log: [jit] compiled IntegerArithmetic.ints
// log: [jit] compiled IntegerArithmetic.longs

/** Every int and long operator on every pair of edge values, and with the constants that compilers treat specially. */
public class IntegerArithmetic extends Cases {
    static final int[] INTS = {0, 1, -1, 7, -33, 0x8080, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 65, -7, 0x180008080L, Long.MAX_VALUE, Long.MIN_VALUE};

    enum Operator { ADD, SUB, MUL, DIV, REM, AND, OR, XOR, SHL, SHR, USHR, ROTATE, COMPARE, UNARY, CONSTANT, BITS }

    static long ints(Operator operator, int a, int b) {
        try {
            return switch (operator) {
                case ADD -> a + b;
                case SUB -> a - b;
                case MUL -> a * b;
                case DIV -> a / b;
                case REM -> a % b;
                case AND -> a & b;
                case OR -> a | b;
                case XOR -> a ^ b;
                case SHL -> a << b;
                case SHR -> a >> b;
                case USHR -> a >>> b;
                case ROTATE -> Integer.rotateLeft(a, b) ^ Integer.reverseBytes(a);
                case COMPARE -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0)
                        | (a > b ? 16 : 0) | (a >= b ? 32 : 0) | (a < 0 ? 64 : 0) | (a <= 0 ? 128 : 0)
                        | (a > 0 ? 256 : 0) | (a >= 0 ? 512 : 0) | (a + 1 > a ? 1024 : 0) | (a - b < 0 ? 2048 : 0);
                case UNARY -> -a + 3L * ~a + 5L * (byte) a + 7L * (short) a + 11L * (char) a + 13L * Math.abs(a);
                case CONSTANT -> a / 2 + 3L * (a / -8) + 5L * (a / 7) + 7L * (a / -1) + 11L * (a / Integer.MIN_VALUE)
                        + 13L * (a % 2) + 17L * (a % -16) + 19L * (a % 10) + 23L * (a % -1) + 29L * (a * 9)
                        + 31L * (a << 33) + 37L * (a >>> 32) + 41L * (a >> -1) + 43L * (a << 8 >> 8)
                        + (a & 0xffffffffL);
                case BITS -> Integer.bitCount(a) + 64 * Integer.numberOfLeadingZeros(a)
                        + 4096 * Integer.numberOfTrailingZeros(a) + 3L * Math.min(a, b) + 5L * Math.max(a, b)
                        + Integer.compareUnsigned(a, b);
            };
        } catch (ArithmeticException e) {
            return e.getMessage().hashCode();
        }
    }

    static long longs(Operator operator, long a, long b) {
        try {
            return switch (operator) {
                case ADD -> a + b;
                case SUB -> a - b;
                case MUL -> a * b;
                case DIV -> a / b;
                case REM -> a % b;
                case AND -> a & b;
                case OR -> a | b;
                case XOR -> a ^ b;
                case SHL -> a << b;
                case SHR -> a >> b;
                case USHR -> a >>> b;
                case ROTATE -> Long.rotateRight(a, (int) b) ^ Long.reverseBytes(a);
                case COMPARE -> (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0)
                        | (a > b ? 16 : 0) | (a >= b ? 32 : 0) | (a > 0x80000000L ? 64 : 0) | (Long.compare(a, b) << 7);
                case UNARY -> -a + 2 * ~a + 5L * (int) a + 7L * (byte) a + 11L * (char) a + 13L * (int) (a >> 32);
                case CONSTANT -> a / 2 + 3 * (a / -8) + 5 * (a / 7) + 7 * (a / -1) + 11 * (a / Long.MIN_VALUE)
                        + 13 * (a % 2) + 17 * (a % (1L << 32)) + 19 * (a % 10) + 23 * (a % -1) + 29 * (a * 0x80000000L)
                        + 31 * (a << 65) + 37 * (a >>> 64) + 41 * (a >> -1) + 43 * (a & 0x80000000L) + (a
                        + 0xffffffffL);
                case BITS -> Long.bitCount(a) + 128 * Long.numberOfLeadingZeros(a)
                        + 16384 * Long.numberOfTrailingZeros(a) + 3 * Math.min(a, b) + Math.multiplyHigh(a, b);
            };
        } catch (ArithmeticException e) {
            return e.getMessage().hashCode();
        }
    }

    @Override
    protected void run() {
        for (Operator operator : Operator.values()) {
            long intDigest = 0;
            long longDigest = 0;
            for (int i = 0; i < INTS.length; i++) {
                for (int j = 0; j < INTS.length; j++) {
                    intDigest = mix(intDigest, ints(operator, INTS[i], INTS[j]));
                    longDigest = mix(longDigest, longs(operator, LONGS[i], LONGS[j]));
                }
            }
            see("int " + operator, intDigest);
            see("long " + operator, longDigest);
        }
    }

    public static void main(String[] args) throws Throwable {
        new IntegerArithmetic().coldThenHot(4);
    }
}
