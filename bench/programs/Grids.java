/** Two-dimensional arrays: a game of life, a blur, all shortest paths and a knapsack. */
class Grids extends Benchmark {
    Grids() {
        super(11329668L);
    }

    static final int SIZE = 80;

    static int life() {
        boolean[][] cells = new boolean[SIZE][SIZE];
        for (int i = 0; i < SIZE * SIZE; i++) cells[i / SIZE][i % SIZE] = i * 7919 % 11 < 4;
        int births = 0;
        for (int generation = 0; generation < 4; generation++) {
            boolean[][] next = new boolean[SIZE][SIZE];
            for (int y = 1; y < SIZE - 1; y++) {
                for (int x = 1; x < SIZE - 1; x++) {
                    int around = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            if ((dx != 0 || dy != 0) && cells[y + dy][x + dx]) around++;
                        }
                    }
                    next[y][x] = around == 3 || around == 2 && cells[y][x];
                    if (next[y][x]) births++;
                }
            }
            cells = next;
        }
        return births;
    }

    static int blur(int width, int height) {
        int[] from = new int[width * height], to = new int[width * height];
        for (int i = 0; i < from.length; i++) from[i] = i * 31 & 255;
        for (int y = 1; y < height - 1; y++) {
            for (int x = 1; x < width - 1; x++) {
                int at = y * width + x;
                to[at] = from[at - 1] + from[at + 1] + from[at - width] + from[at + width] + 4 * from[at] >> 3;
            }
        }
        int sum = 0;
        for (int pixel : to) sum += pixel;
        return sum;
    }

    static int allPaths() {
        int[][] distance = new int[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++) distance[i][j] = 1 + (i * 37 + j * 101) % 97;
        }
        for (int k = 0; k < SIZE; k++) {
            for (int i = 0; i < SIZE; i++) {
                for (int j = 0; j < SIZE; j++) distance[i][j] = Math.min(distance[i][j], distance[i][k] + distance[k][j]);
            }
        }
        return distance[3][SIZE - 1];
    }

    static long knapsack(int items, int capacity) {
        long[][] best = new long[items + 1][capacity + 1];
        for (int i = 1; i <= items; i++) {
            int weight = 5 + i * 13 % 40, value = 10 + i * 29 % 90;
            for (int room = 0; room <= capacity; room++) {
                best[i][room] = best[i - 1][room];
                if (room >= weight) best[i][room] = Math.max(best[i][room], best[i - 1][room - weight] + value);
            }
        }
        return best[items][capacity];
    }

    @Override
    long iterate() {
        return life() + blur(300, 300) + allPaths() + knapsack(100, 1000);
    }
}
