// options: -XX:-BackgroundCompilation
// log: [deoptimization] trap RangeCheck at CountedLoops.scatters@
// log: [deoptimization] trap LoopRange at CountedLoops.strided@
// log: [deoptimization] trap Unreached at CountedLoops.flattened@
// log at most 0: [deoptimization] trap LoopRange at CountedLoops.pairs@
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** Loops that are unrolled, flattened or rid of their range checks: at every length, at the ends of int, and trapping. */
public class CountedLoops {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;
    static final int[] DATA = new int[3000];

    static int up(int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) hash = hash * 31 + i;
        return hash;
    }

    static int down(int from, int to) {
        int hash = 0;
        for (int i = to; i > from; i--) hash = hash * 31 + i;
        return hash;
    }

    /** Near the top this overflows and comes round, and ends by its count. */
    static int inclusive(int from, int to) {
        int hash = 0, count = 0;
        for (int i = from; i <= to; i += 3) {
            if (count++ == 2500) break;
            hash = hash * 31 + i;
        }
        return hash;
    }

    static int differs(int from, int to) {
        int hash = 0;
        for (int i = from; i != to; i++) hash += (i & 4) == 0 ? i : hash;
        return hash;
    }

    static int search(int from, int to) {
        for (int i = 0; i < DATA.length; i++) if (DATA[i] == to - from) return i;
        return -1;
    }

    static int pairs(int from, int to) {
        int[] bytes = Arrays.copyOf(DATA, 2 * (to - from)), words = new int[to - from];
        for (int i = 0, at = words.length; i < bytes.length; i += 2) words[--at] = bytes[i] << 8 | bytes[i + 1];
        return Arrays.hashCode(words);
    }

    /** The two arrays may be one, and the accesses less than a vector apart. */
    static void shifts(int[] from, int[] to, int distance, int count) {
        for (int i = 16; i < 16 + count; i++) to[i + distance] = Math.max(from[i] * 3 - from[i - 1], count) >> 1;
    }

    static int vectors(int from, int to) {
        int count = to - from, least = MAX, sum = 0;
        int[] ints = DATA.clone();
        for (int distance : new int[] {0, 1, -2, 7, 8, -8}) shifts(ints, ints, distance, count);
        double[] reals = new double[count];
        byte[] bytes = new byte[count];
        long[] longs = new long[count];
        for (int i = 0; i < count; i++) reals[i] = longs[i] = bytes[i] = (byte) ints[i];
        for (int i = 0; i < count; i++) reals[i] = (reals[i] - 0.25) / (reals[i] * reals[i] + count);
        for (int i = 0; i < count; i++) bytes[i] = (byte) (bytes[i] + count ^ 5);
        for (int i = 0; i < count; i++) least = Math.min(least, ints[i] - DATA[i]);
        for (int i = 0; i < count; i++) sum += ints[i] << 3;
        long mixed = 1;
        for (int i = 0; i < count; i++) mixed ^= longs[i] >>> 7;
        return Arrays.hashCode(reals) + Arrays.hashCode(bytes) + least + sum + Long.hashCode(mixed);
    }

    static void scatters(int[] counts, int[] keys) {
        for (int key : keys) counts[key] += key;
    }

    static void strided(int[] from, int[] to, int count) {
        for (int i = 0; i < count; i++) to[3 * i + 1] = from[count - i];
    }

    static int flattened(int[] grid, int at) {
        int sum = 0;
        for (int y = -1; y <= 1; y++) {
            for (int x = -1; x <= 1; x++) {
                if (grid[at + 10 * y + x] < 0) sum = 1000 * sum + 10 * y + x;
                sum += grid[at + 10 * y + x];
            }
        }
        return sum;
    }

    static void check(String name, IntBinaryOperator loop) {
        for (int i = 0; i < 400; i++) loop.applyAsInt(0, 100);
        int hash = 0;
        for (int length : new int[] {0, 1, 2, 3, 4, 5, 7, 8, 9, 100, 1023, 1024, 1025, 1029, 1400}) {
            for (int from : new int[] {0, -5, MIN, MIN + 1, MAX - length - 1, MAX - length}) {
                hash = hash * 31 + loop.applyAsInt(from, from + length);
            }
        }
        System.out.println(name + " " + hash);
    }

    static void fails(Runnable loop, int[] written) {
        try {
            loop.run();
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage() + " " + Arrays.hashCode(written));
        }
    }

    public static void main(String[] args) {
        Arrays.setAll(DATA, i -> i * 37 % 1500);
        check("up", CountedLoops::up);
        check("down", CountedLoops::down);
        check("inclusive", CountedLoops::inclusive);
        check("differs", CountedLoops::differs);
        check("search", CountedLoops::search);
        check("pairs", CountedLoops::pairs);
        check("vectors", CountedLoops::vectors);

        int[] counts = new int[1500], keys = Arrays.copyOf(DATA, 100), wide = new int[300];
        for (int i = 0; i < 3000; i++) {
            if (i < 400) scatters(counts, keys);
            if (i < 400) strided(DATA, wide, 100);
            flattened(keys, 55);
        }
        keys[66] = -1;
        fails(() -> scatters(counts, keys), counts);
        fails(() -> strided(DATA, wide, 101), wide);
        System.out.println(flattened(keys, 66));
    }
}
