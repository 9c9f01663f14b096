// options: -XX:-BackgroundCompilation -XX:CompileThreshold=100
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.zip.Adler32;
import java.util.zip.CRC32;

/** The library methods that the VM does itself: elementary functions, long strings and large products. */
public class Routines {
    static final double[] SPECIAL = {0, -0.0, 1, -1, 2, -2, 0.5, 3, -3, 10, 23, 1000, 709.7, -745, Math.PI, Math.PI / 2,
        1e-300, 1e300, 1e22, Double.MIN_VALUE, Double.MAX_VALUE, 1 + 0x1p-52, 1 - 0x1p-53, 1 / 0.0, -1 / 0.0, Double.NaN};

    /** Both are within an ulp of the truth. The first pass is mostly interpreted, and the last one is compiled. */
    static void function(String name, DoubleBinaryOperator fast, DoubleBinaryOperator strict) {
        long[] hashes = new long[2];
        for (int pass = 0; pass < hashes.length; pass++) {
            Random random = new Random(1);
            for (int i = 0; i < SPECIAL.length * SPECIAL.length + 200; i++) {
                boolean isSpecial = i >= 200;
                double x = isSpecial ? SPECIAL[i % SPECIAL.length] : Math.scalb(random.nextDouble() - 0.3, i % 40 - 20);
                double y = isSpecial ? SPECIAL[(i - 200) / SPECIAL.length] : random.nextInt(4000) / 100.0 - 20;
                if (i >= 200 + SPECIAL.length && !name.equals("pow")) break;
                double actual = fast.applyAsDouble(x, y), expected = strict.applyAsDouble(x, y);
                long distance = Math.abs(Double.doubleToLongBits(actual) - Double.doubleToLongBits(expected));
                if (distance < 0 || distance > 1) System.out.println(name + " " + x + " " + y + " = " + actual);
                hashes[pass] = hashes[pass] * 31 + Double.doubleToLongBits(actual);
            }
        }
        System.out.println(name + " " + (hashes[0] == hashes[1]));
    }

    static int strings(String text, String other) {
        int hash = text.indexOf('z') + 31 * text.indexOf('c', 3) + 961 * text.indexOf("ab\u00e9");
        hash = hash * 31 + text.compareTo(other) + (text.equals(other) ? 7 : 0) + text.indexOf(other);
        char[] chars = text.toCharArray();
        if (chars.length % 5 == 4) chars[chars.length / 2] = '\u20ac';
        return hash * 31 + new String(chars).hashCode() + text.getBytes(StandardCharsets.UTF_8).length;
    }

    /** A clone, an array of a class that is not constant, checksums of single bytes, and the clock. */
    static class Natives implements Cloneable {
        final CRC32 crc = new CRC32();
        final Adler32 adler = new Adler32();
        Object[] items = new String[1];
        long time = System.nanoTime();

        Natives next(int value) throws CloneNotSupportedException {
            Natives copy = (Natives) clone();
            crc.update(value);
            adler.update(value);
            copy.items = java.util.Arrays.copyOf(value == 390 ? new Natives[0] : items, value % 5);
            copy.time = System.nanoTime();
            return copy != this && copy.crc == crc && copy.time >= time ? copy : null;
        }
    }

    public static void main(String[] args) throws CloneNotSupportedException {
        function("sin", (x, y) -> Math.sin(x), (x, y) -> StrictMath.sin(x));
        function("cos", (x, y) -> Math.cos(x), (x, y) -> StrictMath.cos(x));
        function("tan", (x, y) -> Math.tan(x), (x, y) -> StrictMath.tan(x));
        function("exp", (x, y) -> Math.exp(x), (x, y) -> StrictMath.exp(x));
        function("log", (x, y) -> Math.log(x), (x, y) -> StrictMath.log(x));
        function("log10", (x, y) -> Math.log10(x), (x, y) -> StrictMath.log10(x));
        function("pow", (x, y) -> Math.pow(x, y), (x, y) -> StrictMath.pow(x, y));
        System.out.println(Math.pow(1.0 / 723, 0.5) + " " + Math.pow(-0.0, 0.5) + " " + Math.pow(-4, 0.5));
        System.out.println(Math.pow(10, 22) + " " + Math.pow(-3, 33) + " " + Math.log10(1e15) + " " + Math.sin(Math.PI));

        Natives natives = new Natives();
        for (int i = 0; i < 400; i++) natives = natives.next(i);
        System.out.println(natives.crc.getValue() + " " + natives.adler.getValue() + " " + natives.items.getClass());

        Random random = new Random(2);
        int hash = 0;
        for (int i = 0; i < 400; i++) {
            StringBuilder text = new StringBuilder();
            while (text.length() < i % 70) text.append(random.nextInt(40) == 0 ? '\u00e9' : (char) ('a' + random.nextInt(3)));
            String whole = text.toString();
            if (text.length() > 0 && i % 3 == 0) text.setCharAt(random.nextInt(text.length()), '\u00ff');
            hash = hash * 31 + strings(whole, text.substring(0, i % 4 == 0 ? text.length() / 2 : text.length()));
        }
        System.out.println(hash);
        for (int i = 0; i < 150; i++) {
            BigInteger a = new BigInteger(1 + 5 * i, random), b = BigInteger.ONE.shiftLeft(32 * (i % 9) + 32).subtract(BigInteger.ONE);
            hash = hash * 31 + a.multiply(b).multiply(a.pow(2)).hashCode() + a.modPow(BigInteger.valueOf(11), b).hashCode();
        }
        System.out.println(hash);
    }
}
