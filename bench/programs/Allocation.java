/** Short-lived trees, beside long-lived ones that are replaced one by one. */
class Allocation extends Benchmark {
    Allocation() {
        super(99259L);
    }

    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    final Tree[] kept = new Tree[64];
    int oldest;

    @Override
    long iterate() {
        oldest = (oldest + 1) % kept.length;
        kept[oldest] = Tree.of(10);
        long nodes = kept[oldest].size();
        for (int depth = 4; depth <= 12; depth += 4) {
            for (int i = 0; i < 1 << 14 - depth; i++) {
                nodes += Tree.of(depth).size();
            }
        }
        return nodes;
    }
}
