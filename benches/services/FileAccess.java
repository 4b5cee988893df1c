import java.io.*;
import java.nio.file.*;

/** Writes, reads and deletes many small files, and one large one line by line. */
public class FileAccess {
    public static void main(String[] args) throws IOException {
        Path folder = Files.createTempDirectory("files");
        Path file = folder.resolve("text");
        long size = 0;
        for (int i = 0; i < 5000; i++) {
            size += Files.readString(Files.writeString(file, "file " + i)).length();
            Files.delete(file);
        }
        try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(file))) {
            for (int i = 0; i < 150_000; i++) out.println(i * 7919L);
        }
        try (BufferedReader in = Files.newBufferedReader(file)) {
            for (String line; (line = in.readLine()) != null; ) size += line.length();
        }
        Files.delete(file);
        Files.delete(folder);
        System.out.println(size);
    }
}
