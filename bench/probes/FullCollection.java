/** The pause of a full collection. The unit is a thousand live objects. */
final class FullCollection extends Probe {
    record Node(Node left, Node right) {
        static Node of(int count) {
            return count == 0 ? null : new Node(of(count / 2), of((count - 1) / 2));
        }

        static int size(Node node) {
            return node == null ? 0 : 1 + size(node.left) + size(node.right);
        }
    }

    @Override
    double measure(int thousands) throws Exception {
        Node live = Node.of(1000 * thousands);
        double time = timeWarm(thousands, System::gc);
        check(Node.size(live) == 1000 * thousands);
        return time;
    }
}
