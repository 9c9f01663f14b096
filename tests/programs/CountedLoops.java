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
