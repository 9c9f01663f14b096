// javac: -XDstringConcat=indyWithConstants
// options: -XX:CompileThreshold=300

import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What javac builds on invokedynamic: lambdas, string concatenation and the methods of records. */
public class Lambdas extends Cases {
    record Pair(String name, long weight) {}

    static final List<Pair> PAIRS = List.of(new Pair("b", 2), new Pair("a", 2), new Pair("c", 1));

    int base = 10;

    static String concatenate(byte b, char c, int i, long j, float f, boolean z, Object o) {
        return b + "|" + c + i + "\u0001" + j + f + z + o;
    }

    DoubleSupplier capture(int i, long j, double d, String text) {
        return () -> base + i + j + d + text.length();
    }

    static Runnable constant() {
        return () -> {
            throw new IllegalStateException();
        };
    }

    @Override
    protected void run() {
        see("concatenation", concatenate((byte) -1, '\u20ac', 3, 1L << 40, 0.5f, true, null).replace('\u0001', '#'));
        see("capture", capture(1, 2, 3.5, "four").getAsDouble());
        see("shared", constant() == constant());
        Supplier<StringBuilder> constructor = StringBuilder::new;
        Function<String, Integer> unbound = String::length;
        Function<Integer, Character> bound = "bound"::charAt;
        IntFunction<long[]> array = long[]::new;
        see("references", constructor.get().append(unbound.andThen(bound).apply("abc")) + "|" + array.apply(2).length);
        see("record", PAIRS.get(0).hashCode() + " " + PAIRS.get(0).equals(new Pair("b", 2)));
        try {
            constant().run();
        } catch (IllegalStateException e) {
            last = e;
        }
    }

    static Throwable last;

    public static void main(String[] args) throws Throwable {
        new Lambdas().coldThenHot();
        // The frame of the lambda's own class is hidden.
        System.out.println(last.getStackTrace()[1].getMethodName());
        System.out.println(PAIRS.stream().sorted(Comparator.comparingLong(Pair::weight).thenComparing(Pair::name))
                .map(Pair::toString).collect(Collectors.joining(", ")));
        System.out.println(IntStream.range(0, 3000).filter(n -> n % 3 == 0).mapToLong(n -> (long) n * n).sum());
    }
}
