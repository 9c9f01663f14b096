// options: -Dgreeting=hello -ea
// arguments: one -two ünï
// status: 3

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;

/** Arguments, properties, the standard streams, files through both APIs, a shutdown hook and the exit status. */
public class InputOutput {
    static void streams() throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            System.out.println(line.length() + " [" + line + "]");
        }
        System.err.println("on standard error");
    }

    static void files() throws IOException {
        File file = new File("folder/inner/data");
        System.out.println(file.getParentFile().mkdirs() + " " + file.exists());
        byte[] bytes = new byte[300_000];
        Arrays.fill(bytes, 1000, 299_000, (byte) 0xe9);
        try (FileOutputStream out = new FileOutputStream(file)) {
            out.write(bytes);
        }
        try (FileInputStream in = new FileInputStream(file)) {
            System.out.println(in.available() + " " + Arrays.equals(bytes, in.readAllBytes()) + " " + in.read());
        }
        try (RandomAccessFile random = new RandomAccessFile(file, "rw")) {
            random.seek(998);
            System.out.println(random.readInt() + " " + random.getFilePointer());
            random.setLength(10);
        }
        System.out.println(file.length() + " " + file.renameTo(new File("folder/moved")));
        String[] names = new File("folder").list();
        Arrays.sort(names);
        System.out.println(Arrays.toString(names) + " " + new File("folder").delete());
        try {
            new FileInputStream(file).close();
        } catch (IOException e) {
            System.out.println(e);
        }
    }

    static void paths() throws IOException {
        Path path = Files.write(Path.of("lines.txt"), List.of("alpha", "βeta"));
        Files.writeString(path, "gamma\n", StandardOpenOption.APPEND);
        System.out.println(Files.readAllLines(path) + " " + Files.size(path) + " " + Files.isRegularFile(path));
        try (FileChannel channel = FileChannel.open(path)) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(4);
            System.out.println(channel.read(buffer, 1) + " " + buffer.getInt(0));
        }
        Files.delete(path);
        try {
            Files.delete(path);
        } catch (IOException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws IOException {
        System.out.println(Arrays.toString(args) + " " + System.getProperty("greeting") + " " + System.getenv("LC_ALL")
                + " " + System.getProperty("os.name") + " " + InputOutput.class.desiredAssertionStatus());
        streams();
        files();
        paths();
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                System.out.print("from the hook, with no newline");
            }
        });
        System.exit(3);
    }
}
