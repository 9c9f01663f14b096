import java.io.*;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Object streams have java's bytes, and give back the same graph. */
public class Serialization {
    enum Colour { RED, GREEN }

    static class Plain {
        int constructed = 3;
    }

    /** Its serial version is computed from its members, the static initializer included. */
    @SuppressWarnings("serial")
    static class Node extends Plain implements Serializable {
        static final Object INITIALIZED = new Object();
        final long id;
        transient String cache = "stale";
        Colour colour = Colour.GREEN;
        double[] weights = {0.5, Double.NaN};
        List<Node> edges = new ArrayList<>();

        Node(long id) {
            this.id = id;
            constructed = 9;
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.defaultWriteObject();
            out.writeUTF("fresh " + id);
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            cache = in.readUTF();
        }
    }

    public static void main(String[] args) throws Exception {
        Node node = new Node(1);
        node.edges.add(new Node(2));
        node.edges.get(0).edges.add(node);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ObjectOutputStream out = new ObjectOutputStream(bytes);
        out.writeObject(node);
        System.out.println(ObjectStreamClass.lookup(Node.class) + " " + Arrays.hashCode(bytes.toByteArray()));
        Node copy = (Node) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println(copy.cache + " " + copy.constructed + " " + (copy.colour == Colour.GREEN) + " "
                + Arrays.toString(copy.weights) + " " + (copy.edges.get(0).edges.get(0) == copy));
        try {
            out.writeObject(new Plain());
        } catch (NotSerializableException e) {
            System.out.println(e);
        }
    }
}
