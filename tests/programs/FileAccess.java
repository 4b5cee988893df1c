import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Stream;

/** Streams, channels, mapped files and file system errors, in a temporary directory. */
public class FileAccess {
    public static void main(String[] args) throws Exception {
        Path root = Files.createTempDirectory("files");
        Path text = Files.createDirectories(root.resolve("a/b")).resolve("text file.txt"), data = root.resolve("data");
        try (PrintWriter out = new PrintWriter(text.toFile(), "UTF-8")) { out.printf(Locale.ROOT, "caf\u00e9 %05.1f%nsecond%n", 2.25); }
        try (OutputStream out = new FileOutputStream(text.toFile(), true)) { out.write('x'); }
        show("read", () -> list(Files.readAllLines(text), Files.size(text), text.toFile().length(), text.getParent().toFile().list()));
        try (RandomAccessFile file = new RandomAccessFile(data.toFile(), "rw"); FileChannel channel = file.getChannel()) {
            file.seek(8);
            file.writeLong(0x0102030405060708L);
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            mapped.order(ByteOrder.LITTLE_ENDIAN).putDouble(17, 1.5);
            int[] swapped = new int[2];
            mapped.slice(8, 8).asIntBuffer().get(swapped);
            mapped.force();
            ByteBuffer direct = ByteBuffer.allocateDirect(12), heap = ByteBuffer.allocate(14);
            show("channel", () -> list(swapped, channel.position(0).read(new ByteBuffer[] {direct, heap}), direct.getInt(8), heap.array(), file.length(), channel.lock().isValid()));
        }
        Files.setLastModifiedTime(data, FileTime.fromMillis(1_000_000_000_000L));
        Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rw-r-----"));
        Path link = Files.createSymbolicLink(root.resolve("link"), root.relativize(data));
        show("attributes", () -> list(Files.getLastModifiedTime(link), PosixFilePermissions.toString(Files.getPosixFilePermissions(link)), Files.readSymbolicLink(link)));
        Files.move(Files.copy(text, root.resolve("copy")), root.resolve("a/moved"));
        show("missing", () -> new FileInputStream(root.resolve("gone").toFile()));
        show("missing path", () -> Files.readString(root.resolve("gone")));
        show("exists", () -> Files.createFile(data));
        show("not empty", () -> Files.deleteIfExists(root));
        showWithMessages("closed", () -> { InputStream in = new FileInputStream(data.toFile()); in.close(); return in.read(); });
        show("empty standard input", () -> System.in.read());
        try (Stream<Path> tree = Files.walk(root)) {
            for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                System.out.println("deleting " + root.relativize(path));
                Files.delete(path);
            }
        }
    }
}
