// options: -Xmx32m -XX:MaxNewSize=2m -XX:-BackgroundCompilation
// log in every mode: [gc] young
// log in every mode: [gc] full

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;

/** Live data in every kind of root survives collections of both kinds, and references learn of what does not. */
public class Garbage {
    static final class Node {
        Node left;
        final long value;
        Node right;
        final byte[] ballast = new byte[200];

        Node(int depth, long value) {
            this.value = value;
            if (depth > 0) {
                left = new Node(depth - 1, 2 * value);
                right = new Node(depth - 1, 2 * value + 1);
            }
        }

        long sum() {
            return value + ballast[199] + (left == null ? 0 : left.sum() + right.sum());
        }
    }

    static Node inStatic = new Node(4, 1);
    static volatile Object sink;

    static Node churn(Node passed) {
        sink = new byte[3000];
        return passed;
    }

    /** Keeps references in arguments, locals, the operand stack and a monitor while it allocates. */
    static long inFrames(int depth, Node a, long gap, Node b, Node c, Node d, Node e, Node f, Node g) {
        synchronized (a) {
            Node local = new Node(0, gap);
            long below = depth == 0 ? 0 : inFrames(depth - 1, g, gap + 1, churn(a), b, churn(local), d, e, f);
            return below + local.value + a.value + b.value + c.value + d.value + e.value + f.value + g.value;
        }
    }

    /** Stores young objects into an old array and into old objects. */
    static long oldToYoung() {
        Node[] table = new Node[3000];
        System.gc();
        for (int i = 0; i < 12_000; i++) {
            int slot = i * 7 % table.length;
            if (table[slot] == null) {
                table[slot] = new Node(1, i);
            } else {
                table[slot].right = churn(new Node(0, i));
            }
            if (i % 1000 == 999) {
                System.arraycopy(new Node[] {new Node(1, i), new Node(1, -i)}, 0, table, i % 2900, 2);
                table = i == 5999 ? table.clone() : table;
            }
        }
        long sum = 0;
        for (Node node : table) {
            sum = sum * 31 + node.sum();
        }
        return sum;
    }

    static long inOwnFrames() {
        long sum = 0;
        for (int i = 0; i < 700; i++) {
            Node n = new Node(1, i);
            sum += inFrames(3, n, i, n.left, n.right, new Node(0, 3), n, inStatic, new Node(0, 5));
        }
        return sum;
    }

    static void references() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object kept = new Object();
        Reference<Object> toKept = new WeakReference<>(kept, queue);
        Reference<Object> soft = new SoftReference<>(new int[10], queue);
        Reference<Object> weak = new WeakReference<>(new int[10], queue);
        Reference<Object> phantom = new PhantomReference<>(new int[10], queue);
        System.gc();
        Reference<?> first = queue.remove();
        Reference<?> second = queue.remove();
        System.out.println("notified " + (first == weak && second == phantom || first == phantom && second == weak)
                + ", more " + queue.poll() + ", weak " + weak.get() + ", soft kept " + (soft.get() != null)
                + ", strong kept " + toKept.refersTo(kept));
    }

    public static void main(String[] args) throws InterruptedException {
        Object hashed = new Object();
        int hash = hashed.hashCode();
        String interned = new String(new char[] {'i', 'n'}).intern();
        long[] otherSum = new long[1];
        Thread other = new Thread() {
            @Override
            public void run() {
                otherSum[0] = inOwnFrames();
            }
        };
        other.start();
        System.out.println("frames " + inOwnFrames());
        System.out.println("old to young " + oldToYoung());
        other.join();
        System.out.println("another thread's frames " + otherSum[0]);
        for (int i = 0; i < 6; i++) {
            sink = new long[1 << 20];
            sink = null;
        }
        references();
        System.out.println(inStatic.sum() + " " + (hash == hashed.hashCode()) + " " + (interned == "in"));
    }
}
