import java.util.Random;

/** Bytes, bits and hashing: finds the repeats in a text as LZ77 does, and takes a checksum. */
class Compression extends Benchmark {
    Compression() {
        super(-7667747195323842406L);
    }

    final byte[] text = new byte[60_000];

    {
        Random random = new Random(1);
        for (int i = 0; i < text.length; i++) {
            text[i] = (byte) (i > 500 && random.nextInt(8) > 0 ? text[i - 1 - i / 16 % 499] : random.nextInt(256));
        }
    }

    static int compress(byte[] in, byte[] out) {
        int[] lastSeen = new int[1 << 12];
        int size = 0;
        for (int i = 0; i + 3 < in.length; ) {
            int hash = (in[i] & 0xff | (in[i + 1] & 0xff) << 8 | (in[i + 2] & 0xff) << 16) * 0x9e3779b1 >>> 20;
            int earlier = lastSeen[hash];
            lastSeen[hash] = i;
            int length = 0;
            while (earlier < i && length < 255 && i + length < in.length && in[earlier + length] == in[i + length]) {
                length++;
            }
            if (length < 3) {
                out[size++] = 0;
                out[size++] = in[i++];
            } else {
                out[size++] = (byte) length;
                out[size++] = (byte) (i - earlier);
                out[size++] = (byte) (i - earlier >> 8);
                i += length;
            }
        }
        return size;
    }

    @Override
    long iterate() {
        byte[] out = new byte[2 * text.length];
        int size = compress(text, out);
        long hash = size;
        for (int i = 0; i < size; i++) {
            hash = Long.rotateLeft(hash ^ out[i] & 0xff, 5) * 0x100000001b3L;
        }
        return hash;
    }
}
