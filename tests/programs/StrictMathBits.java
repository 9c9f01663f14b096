import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;

/** StrictMath gives the same bits everywhere. Each line is a digest of one function's results. */
public class StrictMathBits {
    static final double[] SPECIAL = {
        0, -0.0, 1, -1, 1 / 0.0, -1 / 0.0, 0 / 0.0, Double.MIN_VALUE, Double.MAX_VALUE, 1000, 1e22, 710.2, 22,
        Math.PI / 2, 0x1.6ac5b262ca1ffp849,
    };

    static double argument(Random random) {
        double fraction = 2 * random.nextDouble() - 1;
        return switch (random.nextInt(7)) {
            case 0 -> Double.longBitsToDouble(random.nextLong());
            case 1 -> fraction;
            case 2 -> 30 * fraction;
            case 3 -> Math.scalb(fraction, random.nextInt(140) - 70);
            case 4 -> 1 + Math.scalb(fraction, -random.nextInt(53));
            case 5 -> random.nextInt(200) * Math.PI / 4 + Math.scalb(fraction, -random.nextInt(60));
            default -> SPECIAL[random.nextInt(SPECIAL.length)];
        };
    }

    static void digest(String name, DoubleBinaryOperator function) {
        Random random = new Random(1);
        long digest = 0;
        for (int i = 0; i < 1000; i++) {
            digest = 31 * digest + Double.doubleToLongBits(function.applyAsDouble(argument(random), argument(random)));
        }
        System.out.println(name + " " + Long.toHexString(digest));
    }

    static void digestUnary(String name, DoubleUnaryOperator function) {
        digest(name, (x, unused) -> function.applyAsDouble(x));
    }

    public static void main(String[] args) {
        digestUnary("sin", StrictMath::sin);
        digestUnary("cos", StrictMath::cos);
        digestUnary("tan", StrictMath::tan);
        digestUnary("asin", StrictMath::asin);
        digestUnary("acos", StrictMath::acos);
        digestUnary("atan", StrictMath::atan);
        digestUnary("sinh", StrictMath::sinh);
        digestUnary("cosh", StrictMath::cosh);
        digestUnary("tanh", StrictMath::tanh);
        digestUnary("log", StrictMath::log);
        digestUnary("log10", StrictMath::log10);
        digestUnary("log1p", StrictMath::log1p);
        digestUnary("expm1", StrictMath::expm1);
        digestUnary("sqrt", StrictMath::sqrt);
        digest("atan2", StrictMath::atan2);
        digest("IEEEremainder", StrictMath::IEEEremainder);
    }
}
