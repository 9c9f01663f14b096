import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.*;

/** Streams and checksums, between every kind of buffer. */
public class Compression {
    static final byte[] TEXT = "It was the best of times, it was the worst of times. ".repeat(400).getBytes();

    public static void main(String[] arguments) throws DataFormatException {
        for (int kinds = 0; kinds < 4; kinds++) {
            roundTrip(kinds % 2 == 0, kinds / 2 == 0);
        }
        dictionary();
        changeOfLevel();
        damage();
        for (Checksum sum : new Checksum[] {new CRC32(), new Adler32()}) {
            sum.update(200);
            sum.update(TEXT, 3, 1000);
            sum.update(buffer(true, TEXT.length).put(TEXT).position(5));
            System.out.println(sum.getValue());
        }
    }

    static ByteBuffer buffer(boolean direct, int size) {
        return direct ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
    }

    static void roundTrip(boolean directText, boolean directStream) throws DataFormatException {
        ByteBuffer text = buffer(directText, TEXT.length).put(TEXT).flip();
        ByteBuffer stream = buffer(directStream, 1000), back = buffer(directText, TEXT.length + 1);
        Deflater deflater = new Deflater(Deflater.DEFAULT_COMPRESSION, directText);
        deflater.setInput(text);
        deflater.finish();
        deflater.deflate(stream);
        Inflater inflater = new Inflater(directText);
        inflater.setInput(stream.flip());
        int count = inflater.inflate(back);
        boolean same = back.flip().equals(text.flip());
        System.out.println(deflater.finished() + " " + inflater.finished() + " " + count + " " + same);
        deflater.end();
        inflater.end();
    }

    static void dictionary() throws DataFormatException {
        Deflater deflater = new Deflater();
        deflater.setDictionary(TEXT, 0, 50);
        deflater.setInput(TEXT);
        deflater.finish();
        byte[] stream = new byte[1000], back = new byte[TEXT.length + 1];
        Inflater inflater = new Inflater();
        inflater.setInput(stream, 0, deflater.deflate(stream));
        System.out.println(inflater.inflate(back) + " " + inflater.needsDictionary() + " " + inflater.getAdler());
        try {
            inflater.setDictionary(TEXT, 1, 50);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
        inflater.setDictionary(buffer(true, 50).put(TEXT, 0, 50).flip());
        System.out.println(inflater.inflate(back) + " " + inflater.getAdler() + " " + deflater.getAdler());
    }

    static void changeOfLevel() throws DataFormatException {
        Deflater deflater = new Deflater(Deflater.NO_COMPRESSION);
        ByteBuffer stream = ByteBuffer.allocate(2 * TEXT.length);
        deflater.setInput(TEXT, 0, 5000);
        deflater.deflate(stream, Deflater.SYNC_FLUSH);
        deflater.setLevel(Deflater.BEST_COMPRESSION);
        deflater.deflate(stream);
        deflater.setInput(TEXT, 5000, TEXT.length - 5000);
        deflater.finish();
        deflater.deflate(stream);
        Inflater inflater = new Inflater();
        inflater.setInput(stream.flip());
        byte[] back = new byte[TEXT.length];
        inflater.inflate(back);
        System.out.println(stream.limit() / 1000 + " " + Arrays.equals(back, TEXT));
    }

    static void damage() {
        Inflater inflater = new Inflater();
        for (byte[] stream : new byte[][] {{1, 2, 3}, {0x78, (byte) 0x9c, 7, 0}}) {
            inflater.reset();
            inflater.setInput(stream);
            try {
                inflater.inflate(new byte[10]);
            } catch (DataFormatException e) {
                System.out.println(e.getMessage() + " after " + inflater.getBytesRead());
            }
        }
    }
}
