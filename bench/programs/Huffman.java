import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.zip.CRC32;

/** Huffman coding through byte streams, with checksums. */
class Huffman extends Benchmark {
    Huffman() {
        super(388230962L);
    }

    record Tree(int weight, int symbol, Tree zero, Tree one) implements Comparable<Tree> {
        public int compareTo(Tree other) {
            return weight != other.weight ? Integer.compare(weight, other.weight) : symbol - other.symbol;
        }

        void assign(int code, int length, int[] codes, int[] lengths) {
            if (zero == null) {
                codes[symbol] = code;
                lengths[symbol] = length;
            } else {
                zero.assign(code, length + 1, codes, lengths);
                one.assign(code | 1 << length, length + 1, codes, lengths);
            }
        }
    }

    final byte[] data = new byte[30_000];

    {
        Random random = new Random(3);
        for (int i = 0; i < data.length; i++) data[i] = (byte) random.nextInt(1 + random.nextInt(60));
    }

    @Override
    long iterate() {
        int[] counts = new int[256], codes = new int[256], lengths = new int[256];
        for (byte symbol : data) counts[symbol & 255]++;
        PriorityQueue<Tree> trees = new PriorityQueue<>();
        for (int i = 0; i < 256; i++) if (counts[i] > 0) trees.add(new Tree(counts[i], i, null, null));
        while (trees.size() > 1) {
            Tree zero = trees.poll(), one = trees.poll();
            trees.add(new Tree(zero.weight + one.weight, zero.symbol, zero, one));
        }
        Tree root = trees.poll();
        root.assign(0, 0, codes, lengths);

        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        long bits = 0;
        int count = 0;
        for (byte symbol : data) {
            bits |= (long) codes[symbol] << count;
            for (count += lengths[symbol]; count >= 8; count -= 8, bits >>>= 8) packed.write((int) bits);
        }
        packed.write((int) bits);

        ByteArrayInputStream in = new ByteArrayInputStream(packed.toByteArray());
        ByteBuffer out = ByteBuffer.allocate(data.length);
        for (int pending = 1; out.hasRemaining(); ) {
            Tree at = root;
            for (; at.zero != null; pending >>= 1) {
                if (pending == 1) pending = in.read() | 256;
                at = (pending & 1) == 0 ? at.zero : at.one;
            }
            out.put((byte) at.symbol);
        }
        CRC32 checksum = new CRC32();
        checksum.update(out.array());
        return checksum.getValue() + packed.size() + (Arrays.equals(data, out.array()) ? 1 : 0);
    }
}
