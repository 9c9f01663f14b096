/** Static calls that cannot all be inlined: Fibonacci numbers, Takeuchi's function and eight queens. */
class Recursion extends Benchmark {
    Recursion() {
        super(46467L);
    }

    int size = 8;

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int takeuchi(int x, int y, int z) {
        return y >= x ? z : takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
    }

    static int queens(int all, int columns, int left, int right) {
        int solutions = columns == all ? 1 : 0;
        for (int free = all & ~(columns | left | right); free != 0; free &= free - 1) {
            int queen = free & -free;
            solutions += queens(all, columns | queen, (left | queen) << 1, (right | queen) >> 1);
        }
        return solutions;
    }

    @Override
    long iterate() {
        return fibonacci(3 * size) + takeuchi(size + 10, 12, 6) + queens((1 << size) - 1, 0, 0, 0);
    }
}
