import java.util.Random;

/** Interface calls with many targets: evaluates an expression tree. */
class Dispatch extends Benchmark {
    Dispatch() {
        super(14365397837L);
    }

    interface Expression {
        int evaluate(int[] variables);
    }

    record Constant(int value) implements Expression {
        @Override
        public int evaluate(int[] variables) {
            return value;
        }
    }

    record Variable(int index) implements Expression {
        @Override
        public int evaluate(int[] variables) {
            return variables[index];
        }
    }

    record Sum(Expression left, Expression right) implements Expression {
        @Override
        public int evaluate(int[] variables) {
            return left.evaluate(variables) + right.evaluate(variables);
        }
    }

    record Product(Expression left, Expression right) implements Expression {
        @Override
        public int evaluate(int[] variables) {
            return left.evaluate(variables) * right.evaluate(variables);
        }
    }

    record Choice(Expression test, Expression even, Expression odd) implements Expression {
        @Override
        public int evaluate(int[] variables) {
            return ((test.evaluate(variables) & 1) == 0 ? even : odd).evaluate(variables);
        }
    }

    final Random random = new Random(1);
    final Expression tree = grow(8);

    private Expression grow(int depth) {
        return switch (depth == 0 ? random.nextInt(2) : 2 + random.nextInt(3)) {
            case 0 -> new Constant(random.nextInt(100));
            case 1 -> new Variable(random.nextInt(2));
            case 2 -> new Sum(grow(depth - 1), grow(depth - 1));
            case 3 -> new Product(grow(depth - 1), grow(depth - 1));
            default -> new Choice(grow(depth - 1), grow(depth - 1), grow(depth - 1));
        };
    }

    @Override
    long iterate() {
        long sum = 0;
        for (int i = 0; i < 400; i++) {
            sum += tree.evaluate(new int[] {i, i / 7});
        }
        return sum;
    }
}
