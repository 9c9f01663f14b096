import java.util.Arrays;
import java.util.Random;

/** Integer loops over arrays: a sieve, an edit distance and a sort. */
class ArrayLoops extends Benchmark {
    ArrayLoops() {
        super(-1275674521L);
    }

    final int[] shuffled = new Random(1).ints(4000, 0, 1 << 20).toArray();

    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (!composite[n]) {
                count++;
                for (int multiple = 2 * n; multiple < limit; multiple += n) {
                    composite[multiple] = true;
                }
            }
        }
        return count;
    }

    static int editDistance(int[] symbols, int length) {
        int[][] table = new int[length + 1][length + 1];
        for (int i = 0; i <= length; i++) {
            table[i][0] = table[0][i] = i;
        }
        for (int i = 1; i <= length; i++) {
            for (int j = 1; j <= length; j++) {
                int change = (symbols[i] & 3) == (symbols[length + j] & 3) ? 0 : 1;
                table[i][j] = Math.min(table[i - 1][j - 1] + change, Math.min(table[i - 1][j], table[i][j - 1]) + 1);
            }
        }
        return table[length][length];
    }

    @Override
    long iterate() {
        int[] sorted = shuffled.clone();
        Arrays.sort(sorted);
        return countPrimes(100_000) + 100_000L * editDistance(shuffled, 300) + Arrays.hashCode(sorted);
    }
}
