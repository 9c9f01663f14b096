import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/** Compressed bytes are java's, at each level and strategy, however the input and the room for output are cut up. */
public class DeflatedBytes {
    /** Words, runs, noise, and bytes so skewed that their codes would be too long. */
    static byte[] sample(Random random, int length) {
        byte[] bytes = new byte[length];
        int kind = random.nextInt(4);
        for (int at = 0; at < length; at++) {
            if (kind == 0 && at > 20 && random.nextInt(4) == 0) {
                int count = Math.min(length - at, 3 + random.nextInt(12));
                System.arraycopy(bytes, at - 1 - random.nextInt(Math.min(at, 40_000)), bytes, at, count);
                at += count - 1;
            } else {
                bytes[at] = (byte) switch (kind) {
                    case 0 -> 'a' + random.nextInt(26);
                    case 1 -> random.nextInt(500) == 0 ? 1 : 0;
                    case 2 -> random.nextInt();
                    default -> Integer.numberOfTrailingZeros(random.nextInt());
                };
            }
        }
        return bytes;
    }

    static long compress(Deflater deflater, Random random, CRC32 sum) {
        byte[] input = sample(random, random.nextInt(1 << random.nextInt(19)));
        byte[] room = new byte[new int[] {9, 512, 1 << 17}[random.nextInt(3)]];
        int piece = 1 << 8 + random.nextInt(12);
        boolean flushes = random.nextInt(3) == 0;
        if (random.nextInt(4) == 0) {
            deflater.setDictionary(input, 0, random.nextInt(input.length + 1));
        }
        for (int at = 0; at < input.length; at += piece) {
            deflater.setInput(input, at, Math.min(piece, input.length - at));
            int flush = flushes && random.nextInt(4) == 0 ? Deflater.SYNC_FLUSH + random.nextInt(2) : Deflater.NO_FLUSH;
            int count;
            do {
                sum.update(room, 0, count = deflater.deflate(room, 0, room.length, flush));
            } while (!deflater.needsInput() || count == room.length);
        }
        deflater.finish();
        while (!deflater.finished()) {
            sum.update(room, 0, deflater.deflate(room));
        }
        long written = deflater.getBytesWritten();
        sum.update(deflater.getAdler());
        deflater.reset();
        return written;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        for (int level = 0; level <= 9; level++) {
            Deflater deflater = new Deflater(level, level % 2 == 1);
            for (int strategy = 0; strategy < 3; strategy++) {
                CRC32 sum = new CRC32();
                long total = 0;
                deflater.setStrategy(strategy);
                for (int round = 0; round < (strategy == 0 ? 16 : 4); round++) {
                    total += compress(deflater, random, sum);
                }
                System.out.println(level + " " + strategy + ": " + total + " " + sum.getValue());
            }
            deflater.end();
        }
    }
}
