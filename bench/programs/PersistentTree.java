import java.util.Comparator;
import java.util.Optional;
import java.util.function.BiFunction;

/** An immutable AVL tree of records, with generic keys. */
class PersistentTree extends Benchmark {
    PersistentTree() {
        super(-2685619127215101826L);
    }

    record Node<K, V>(Node<K, V> left, K key, V value, Node<K, V> right, int height) {
        Node(Node<K, V> left, K key, V value, Node<K, V> right) {
            this(left, key, value, right, 1 + Math.max(heightOf(left), heightOf(right)));
        }

        Node<K, V> with(Node<K, V> newLeft, Node<K, V> newRight) {
            return new Node<>(newLeft, key, value, newRight);
        }
    }

    static int heightOf(Node<?, ?> node) {
        return node == null ? 0 : node.height();
    }

    static <K, V> Node<K, V> balance(Node<K, V> node) {
        Node<K, V> left = node.left(), right = node.right();
        if (heightOf(left) > heightOf(right) + 1) {
            if (heightOf(left.left()) >= heightOf(left.right())) return left.with(left.left(), node.with(left.right(), right));
            Node<K, V> pivot = left.right();
            return pivot.with(left.with(left.left(), pivot.left()), node.with(pivot.right(), right));
        }
        if (heightOf(right) > heightOf(left) + 1) {
            if (heightOf(right.right()) >= heightOf(right.left())) return right.with(node.with(left, right.left()), right.right());
            Node<K, V> pivot = right.left();
            return pivot.with(node.with(left, pivot.left()), right.with(pivot.right(), right.right()));
        }
        return node;
    }

    static <K, V> Node<K, V> put(Node<K, V> node, K key, V value, Comparator<K> order) {
        if (node == null) return new Node<>(null, key, value, null);
        int side = order.compare(key, node.key());
        if (side == 0) return new Node<>(node.left(), key, value, node.right());
        return balance(side < 0 ? node.with(put(node.left(), key, value, order), node.right())
                : node.with(node.left(), put(node.right(), key, value, order)));
    }

    static <K, V> Optional<V> get(Node<K, V> node, K key, Comparator<K> order) {
        while (node != null) {
            int side = order.compare(key, node.key());
            if (side == 0) return Optional.of(node.value());
            node = side < 0 ? node.left() : node.right();
        }
        return Optional.empty();
    }

    static <K, V, R> R fold(Node<K, V> node, R start, BiFunction<R, V, R> step) {
        return node == null ? start : fold(node.right(), step.apply(fold(node.left(), start, step), node.value()), step);
    }

    @Override
    long iterate() {
        Comparator<Integer> order = Comparator.naturalOrder();
        Node<Integer, Long> tree = null;
        for (int i = 0; i < 5000; i++) {
            int key = i * 7919 % 3001;
            tree = put(tree, key, get(tree, key, order).map(old -> old * 3).orElse(1000L) + i, order);
        }
        return fold(tree, 0L, (sum, value) -> sum * 31 + value);
    }
}
