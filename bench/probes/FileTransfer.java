import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;

/** Writes a file through the library's usual buffers, and reads it back. The unit is a kilobyte. */
final class FileTransfer extends Probe {
    private static final String FILE = "out/data";

    @Override
    double measure(int kilobytes) throws Exception {
        byte[] record = new byte[1024];
        return timeWarm(kilobytes, () -> {
            try (OutputStream out = new BufferedOutputStream(new FileOutputStream(FILE))) {
                for (int i = 0; i < kilobytes; i++) {
                    record[0] = (byte) i;
                    out.write(record);
                }
            }
            try (InputStream in = new BufferedInputStream(new FileInputStream(FILE))) {
                for (int i = 0; i < kilobytes; i++) {
                    check(in.readNBytes(record, 0, record.length) == record.length && record[0] == (byte) i);
                }
            }
        });
    }
}
