import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;

/** The less travelled file natives, and the words of their failures. */
public class FileOperations {
    public static void main(String[] arguments) throws Exception {
        streams();
        files();
        paths();
        channels();
    }

    static void show(String label, Object... values) {
        System.out.println(label + ": " + Arrays.deepToString(values));
    }

    static void streams() throws IOException {
        byte[] large = new byte[600_000];
        large[large.length - 1] = 7;
        try (FileOutputStream out = new FileOutputStream("large")) {
            out.write(large);
            out.getFD().sync();
        }
        FileInputStream in = new FileInputStream("large");
        byte[] back = new byte[large.length + 5];
        show("one read", in.read(back, 1, large.length + 4), back[large.length], in.read(), in.read(back, 0, 0));
        show("skip", in.skip(-3), in.available(), in.skip(10), in.available(), in.read(back));
        try {
            in.read(back, 1, Integer.MAX_VALUE);
        } catch (IndexOutOfBoundsException e) {
            show("bounds", e);
        }
        in.close();
        try {
            in.read();
        } catch (IOException e) {
            show("closed", e);
        }
        for (String name : new String[] {".", "missing", "large/below"}) {
            try {
                new FileInputStream(name).close();
            } catch (FileNotFoundException e) {
                show("open", e.getMessage());
            }
        }
        try (RandomAccessFile file = new RandomAccessFile("large", "rwd")) {
            file.seek(100);
            file.write(-1);
            file.setLength(50);
            show("shortened", file.getFilePointer(), file.length());
        }
    }

    static void files() throws IOException {
        File folder = new File("folder"), file = new File(folder, "file");
        show("create", folder.mkdir(), folder.mkdir(), file.createNewFile(), file.createNewFile(), folder.delete());
        show("kinds", folder.isDirectory(), file.isFile(), folder.list(), file.list(), file.canExecute());
        show("time", file.setLastModified(1_234_567_890_123L), file.lastModified());
        show("mode", file.setReadable(false, false), file.setExecutable(true), file.setReadOnly(), file.canExecute());
        show("permissions", PosixFilePermissions.toString(Files.getPosixFilePermissions(file.toPath())));
        show("canonical", new File("folder/../no/./such/../name").getCanonicalPath().substring(here().length()));
        show("space", file.getTotalSpace() >= file.getFreeSpace(), new File("no").getFreeSpace());
        File moved = new File("moved");
        show("remove", file.renameTo(moved), file.exists(), moved.delete(), folder.delete(), folder.delete());
        File temporary = File.createTempFile("file", null);
        show("temporary", temporary.length(), temporary.delete());
    }

    static String here() {
        return System.getProperty("user.dir");
    }

    static void paths() throws IOException {
        Path folder = Path.of("a/b");
        Files.createDirectories(folder);
        Path file = Files.write(folder.resolve("f"), new byte[300_000]);
        Path link = Files.createSymbolicLink(Path.of("link"), file);
        Files.createLink(Path.of("hard"), file);
        show("links", Files.readSymbolicLink(link), Files.isSameFile(link, Path.of("hard")), Files.size(link));
        show("link itself", Files.isRegularFile(link, NOFOLLOW_LINKS), link.toRealPath().endsWith(file));
        Files.setLastModifiedTime(file, FileTime.fromMillis(1_500));
        Path copy = Files.copy(link, Path.of("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        show("copy", Files.size(copy), Files.getLastModifiedTime(copy).toMillis());
        UserPrincipal owner = Files.getOwner(file);
        UserPrincipalLookupService users = FileSystems.getDefault().getUserPrincipalLookupService();
        Files.setOwner(copy, users.lookupPrincipalByName(owner.getName()));
        show("owner", owner.equals(Files.getOwner(copy)));
        try {
            Files.delete(folder);
        } catch (IOException e) {
            show("delete", e);
        }
        try {
            Files.newDirectoryStream(file);
        } catch (IOException e) {
            show("list", e);
        }
        try {
            Files.newByteChannel(link, READ, NOFOLLOW_LINKS);
        } catch (IOException e) {
            show("no follow", e);
        }
        try (SecureDirectoryStream<Path> stream = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder)) {
            stream.move(stream.iterator().next().getFileName(), stream, Path.of("g"));
            BasicFileAttributeView view = stream.getFileAttributeView(Path.of("g"), BasicFileAttributeView.class);
            show("relative", view.readAttributes().size());
            stream.deleteFile(Path.of("g"));
        }
        show("dangling", Files.exists(link), Files.exists(link, NOFOLLOW_LINKS), Files.deleteIfExists(folder));
    }

    static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(US_ASCII));
    }

    static void channels() throws IOException {
        Path path = Path.of("channel"), other = Path.of("other");
        try (FileChannel channel = FileChannel.open(path, CREATE_NEW, READ, WRITE);
                FileChannel target = FileChannel.open(other, CREATE, APPEND)) {
            show("gather", channel.write(new ByteBuffer[] {bytes("abc"), bytes("defg")}), channel.write(bytes("B"), 1));
            ByteBuffer[] parts = {ByteBuffer.allocate(2), ByteBuffer.allocateDirect(9)};
            show("scatter", channel.position(0).read(parts), parts[1].get(4), channel.read(parts), channel.position());
            MappedByteBuffer shared = channel.map(FileChannel.MapMode.READ_WRITE, 2, 6);
            shared.put(0, (byte) 'C').put(5, (byte) 'h');
            show("mapped", shared.force().load().isLoaded(), channel.size());
            channel.map(FileChannel.MapMode.PRIVATE, 0, 8).put((byte) '!');
            show("transfer", channel.transferTo(1, 100, target), target.position());
            try (FileLock lock = channel.lock(0, 4, false)) {
                show("locks", lock.isValid(), channel.tryLock(4, 4, true).isShared());
            }
            target.truncate(6).force(true);
        }
        show("contents", Files.readString(path), Files.readString(other));
    }
}
