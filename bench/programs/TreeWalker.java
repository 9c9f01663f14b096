import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An interpreter that walks a syntax tree, with boxed values, chained scopes and an exception for `return`. */
class TreeWalker extends Benchmark {
    TreeWalker() {
        super(96029397L);
    }

    static class Scope {
        final Map<String, Object> values = new HashMap<>();
        final Scope parent;

        Scope(Scope parent) {
            this.parent = parent;
        }

        Object get(String name) {
            return values.containsKey(name) ? values.get(name) : parent.get(name);
        }
    }

    @SuppressWarnings("serial")
    static class Returned extends RuntimeException {
        final transient Object value;

        Returned(Object value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    interface Node {
        Object run(Scope scope);
    }

    record Literal(Object value) implements Node {
        public Object run(Scope scope) {
            return value;
        }
    }

    record Variable(String name) implements Node {
        public Object run(Scope scope) {
            return scope.get(name);
        }
    }

    record Assign(String name, Node value) implements Node {
        public Object run(Scope scope) {
            return scope.values.put(name, value.run(scope));
        }
    }

    enum Operator { PLUS, MINUS, TIMES, LESS }

    record Binary(Node left, Operator operator, Node right) implements Node {
        public Object run(Scope scope) {
            double a = (Double) left.run(scope), b = (Double) right.run(scope);
            return switch (operator) {
                case PLUS -> a + b;
                case MINUS -> a - b;
                case TIMES -> a * b;
                case LESS -> a < b;
            };
        }
    }

    record If(Node test, Node then, Node otherwise) implements Node {
        public Object run(Scope scope) {
            return ((Boolean) test.run(scope) ? then : otherwise).run(scope);
        }
    }

    record While(Node test, List<Node> body) implements Node {
        public Object run(Scope scope) {
            while ((Boolean) test.run(scope)) body.forEach(statement -> statement.run(scope));
            return null;
        }
    }

    record Return(Node value) implements Node {
        public Object run(Scope scope) {
            throw new Returned(value.run(scope));
        }
    }

    record Call(String function, Node argument) implements Node {
        public Object run(Scope scope) {
            Scope inner = new Scope(scope);
            inner.values.put("n", argument.run(scope));
            try {
                return ((Node) scope.get(function)).run(inner);
            } catch (Returned returned) {
                return returned.value;
            }
        }
    }

    static Node apply(String variable, Operator operator, double constant) {
        return new Binary(new Variable(variable), operator, new Literal(constant));
    }

    final Node fibonacci = new If(apply("n", Operator.LESS, 2), new Variable("n"), new Binary(
            new Call("fib", apply("n", Operator.MINUS, 1)), Operator.PLUS, new Call("fib", apply("n", Operator.MINUS, 2))));
    final Node loop = new While(apply("i", Operator.LESS, 8000), List.of(
            new Assign("sum", new Binary(new Variable("sum"), Operator.PLUS, apply("i", Operator.TIMES, 3))),
            new Assign("i", apply("i", Operator.PLUS, 1))));

    @Override
    long iterate() {
        Scope global = new Scope(null);
        global.values.putAll(Map.of("fib", fibonacci, "i", 0.0, "sum", 0.0));
        global.values.put("twice", new Return(apply("n", Operator.TIMES, 2)));
        loop.run(global);
        double sum = (Double) global.get("sum") + (Double) new Call("fib", new Literal(17.0)).run(global);
        for (int i = 0; i < 200; i++) sum += (Double) new Call("twice", new Literal(1.0 * i)).run(global);
        return (long) sum;
    }
}
