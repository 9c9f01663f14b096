// options: -XX:-BackgroundCompilation -XX:CompileThreshold=300
// log: [jit] compiled ArrayChecks.attempt

import java.io.Serializable;
import java.util.Arrays;

/** Arrays of every type, and each check that guards them. */
public class ArrayChecks extends Cases {
    enum Case {
        ELEMENTS, ZEROED, NEGATIVE_INDEX, INDEX_AT_LENGTH, HUGE_INDEX, NULL_LOAD, NULL_STORE, NULL_LENGTH,
        NEGATIVE_SIZE,
        NEGATIVE_INNER_SIZE, DIMENSIONS, WRONG_ELEMENT, INDEX_BEFORE_TYPE, COVARIANCE, BAD_CAST, CLONE, LOOP_OVERRUN,
        LOOP_DOWNWARDS, LOOP_OVERFLOW, ALIASES, COPY_OVERLAP, COPY_BOUNDS, COPY_TYPES, COPY_PARTIAL, LIBRARY,
    }

    static int three = 3;
    static long[] none;

    static int fillUntilThrown(int[] array, int from, int to, int step) {
        try {
            for (int i = from; step > 0 ? i <= to : i >= to; i += step) {
                array[i] = i + 1;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            array[0] += 100;
        }
        return Arrays.hashCode(array);
    }

    static int storeTwice(int[] first, int[] second, int i, int j) {
        first[i] = 1;
        second[j] = 2;
        return first[i];
    }

    static long elements(int n) {
        boolean[] z = {false, n < 0};
        byte[] b = {1, (byte) n, 1};
        char[] c = {1, (char) n, 1};
        short[] s = {1, (short) n, 1};
        long[] j = {1, (long) n << 20};
        float[] f = {1, n};
        double[] d = {1, n};
        return mix(b[1] + b[2] + 3L * c[1] + c[2] + 5L * s[1] + s[2], j[1] + (long) (f[1] + d[1]) + (z[1] ? 1 : 0));
    }

    static Object attempt(Case which) {
        int[] ints = {1, 2, 3};
        Object[] strings = new String[] {"a", "b", "c"};
        return switch (which) {
            case ELEMENTS -> elements(0x80818283);
            case ZEROED -> (new long[three * 50])[149] + (new byte[three])[2] + "" + (new Object[three])[2];
            case NEGATIVE_INDEX -> ints[2 - three];
            case INDEX_AT_LENGTH -> ints[three] = 4;
            case HUGE_INDEX -> strings[Integer.MIN_VALUE + three];
            case NULL_LOAD -> none[1 << 28];
            case NULL_STORE -> none[-1] = 1;
            case NULL_LENGTH -> none.length;
            case NEGATIVE_SIZE -> new String[-three];
            case NEGATIVE_INNER_SIZE -> new int[0][-three];
            case DIMENSIONS -> Arrays.deepToString(new short[2][1][three]) + Arrays.deepToString(new String[1][2][]);
            case WRONG_ELEMENT -> strings[0] = ints;
            case INDEX_BEFORE_TYPE -> strings[three] = ints;
            case COVARIANCE -> covariance(strings) + " " + covariance(ints) + " " + covariance(new int[0][]);
            case BAD_CAST -> (Integer[]) strings;
            case CLONE -> Arrays.toString(ints.clone()) + strings.clone().getClass() + (ints.clone() == ints);
            case LOOP_OVERRUN -> fillUntilThrown(new int[6], 1, 6, 1);
            case LOOP_DOWNWARDS -> fillUntilThrown(new int[6], 5, -2, -2);
            case LOOP_OVERFLOW -> fillUntilThrown(new int[6], 2, Integer.MAX_VALUE, Integer.MAX_VALUE);
            case ALIASES -> storeTwice(ints, ints, 1, three - 2) * 10 + storeTwice(ints, new int[2], 1, 1);
            case COPY_OVERLAP -> copy(copy("abcdefghijklmnopqrstuvwxyz".toCharArray(), 0, 3, 20), 5, 4, 21);
            case COPY_BOUNDS -> copy(ints, 1, ints, 0, Integer.MAX_VALUE);
            case COPY_TYPES -> copy(ints, 0, new long[3], 0, 0);
            case COPY_PARTIAL -> {
                try {
                    yield copy(new Object[] {"x", null, 1}, 0, strings, 0, 3);
                } catch (ArrayStoreException e) {
                    yield Arrays.toString(strings);
                }
            }
            case LIBRARY -> Arrays.toString(Arrays.copyOf(strings, 4)) + Arrays.mismatch(new byte[21], new byte[20])
                    + Arrays.equals(ints, Arrays.copyOfRange(new int[] {0, 1, 2, 3}, 1, 4));
        };
    }

    static int covariance(Object array) {
        return (array instanceof Object[] ? 1 : 0) + (array instanceof Comparable<?>[] ? 2 : 0)
                + (array instanceof Cloneable ? 4 : 0) + (array instanceof Serializable[] ? 8 : 0)
                + (array instanceof int[] ? 16 : 0) + (array instanceof Object[][] ? 32 : 0);
    }

    static char[] copy(char[] text, int from, int to, int length) {
        System.arraycopy(text, from, text, to, length);
        return text;
    }

    static Object copy(Object source, int from, Object target, int to, int length) {
        System.arraycopy(source, from, target, to, length);
        return "copied";
    }

    @Override
    protected void run() {
        for (Case which : Case.values()) {
            try {
                Object result = attempt(which);
                see(which, result instanceof char[] text ? new String(text) : result);
            } catch (RuntimeException e) {
                see(which, e.getClass());
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        new ArrayChecks().coldThenHot();
    }
}
