import static java.nio.file.StandardOpenOption.*;
import static java.nio.file.StandardWatchEventKinds.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.Arrays;

/** Pipes, watched folders, asynchronous and mapped files, and ending a wait in a channel. */
public class Channels {
    static void show(String label, Object... values) {
        System.out.println(label + ": " + Arrays.toString(values));
    }

    /** Moves bytes until it is done or fails. */
    static class Mover extends Thread {
        final Channel channel;
        final ByteBuffer bytes;

        Mover(Channel channel, int size) {
            this.channel = channel;
            bytes = ByteBuffer.allocate(size);
            start();
        }

        @Override
        public void run() {
            try (channel) {
                if (channel instanceof ReadableByteChannel source) {
                    source.read(bytes);
                } else {
                    ((WritableByteChannel) channel).write(bytes);
                }
            } catch (IOException e) {
                show("ended", e.getClass().getName(), channel.isOpen());
            }
        }

        Mover blocked() throws InterruptedException {
            while (!Arrays.toString(getStackTrace()).matches("\\[[^,]*(read|write)0.*")) {
                sleep(5);
            }
            return this;
        }
    }

    static void pipes() throws Exception {
        Pipe pipe = Pipe.open();
        Mover writer = new Mover(pipe.sink(), 300_000);
        ByteBuffer[] halves = {ByteBuffer.allocate(4096), ByteBuffer.allocate(200_000)};
        long total = 0;
        for (long count; (count = pipe.source().read(halves)) >= 0; total += count) {
            halves[0].clear();
            halves[1].clear();
        }
        writer.join();
        show("piped", total, writer.bytes.remaining());

        pipe = Pipe.open();
        pipe.source().configureBlocking(false);
        pipe.sink().configureBlocking(false);
        int empty = pipe.source().read(halves[0]);
        int written = pipe.sink().write(halves[1]);
        show("without blocking", empty, written > 0, written < 200_000, pipe.sink().write(halves[1]));
        pipe.source().close();
        try {
            pipe.sink().write(halves[1]);
        } catch (IOException e) {
            show("no reader", e.getMessage());
        }

        Pipe idle = Pipe.open();
        Mover reader = new Mover(idle.source(), 1).blocked();
        reader.interrupt();
        reader.join();
        Pipe closed = Pipe.open();
        reader = new Mover(closed.source(), 1).blocked();
        closed.source().close();
        reader.join();
    }

    static void watching() throws Exception {
        Path folder = Files.createDirectory(Path.of("watched"));
        try (WatchService service = FileSystems.getDefault().newWatchService()) {
            WatchKey key = folder.register(service, ENTRY_CREATE, ENTRY_DELETE);
            Files.delete(Files.createFile(folder.resolve("entry")));
            for (int seen = 0; seen < 2; key.reset()) {
                for (WatchEvent<?> event : service.take().pollEvents()) {
                    show("event " + seen++, event.kind(), event.context());
                }
            }
            key.cancel();
            show("cancelled", key.isValid(), service.poll());
        }
    }

    static void files() throws Exception {
        Path path = Path.of("data");
        try (AsynchronousFileChannel file = AsynchronousFileChannel.open(path, CREATE, READ, WRITE)) {
            ByteBuffer bytes = ByteBuffer.allocate(8);
            show("asynchronous", file.write(ByteBuffer.wrap(new byte[] {1, 2, 3}), 5).get(), file.lock().get().isValid(),
                    file.read(bytes, 4).get(), bytes.getInt(0));
        }
        try (FileChannel file = FileChannel.open(path, READ, WRITE)) {
            MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
            mapped.putLong(900_000, 42);
            mapped.force();
            ByteBuffer bytes = ByteBuffer.allocate(8);
            file.read(bytes, 900_000);
            show("mapped", mapped.get(7), file.size(), bytes.getLong(0));
            file.lock(0, 10, false);
            try {
                file.tryLock(5, 10, true);
            } catch (OverlappingFileLockException e) {
                show("overlap", e);
            }
            Thread.currentThread().interrupt();
            try {
                file.read(bytes.clear());
            } catch (ClosedByInterruptException e) {
                show("interrupted", file.isOpen(), Thread.interrupted());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        pipes();
        watching();
        files();
        show("file store", Files.getFileStore(Path.of(".")).getTotalSpace() > 0);
    }
}
