import static support.Show.show;
import static support.Show.showWithMessages;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.Inflater;
import support.IsolatingLoader;

/** Compression, jar files, the zip file system, and classes loaded from a jar. */
public class Archives {
    public static class Packed { @Override public String toString() { return "loaded from a jar"; } }

    public static void main(String[] args) throws Exception {
        byte[] text = "the quick brown fox ".repeat(5000).getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) { out.write(text); }
        byte[] gzip = packed.toByteArray();
        show("gzip", () -> gzip.length < 1000 && Arrays.equals(new GZIPInputStream(new ByteArrayInputStream(gzip)).readAllBytes(), text));
        showWithMessages("corrupt", () -> { Inflater in = new Inflater(); in.setInput(text); return in.inflate(new byte[10]); });

        Path jar = Files.createTempFile("archive", ".jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
            out.putNextEntry(new JarEntry("Archives$Packed.class"));
            out.write(IsolatingLoader.bytesOf("Archives$Packed"));
            out.putNextEntry(new JarEntry("notes/fox.txt"));
            out.write(text);
        }
        try (JarFile file = new JarFile(jar.toFile()); FileSystem zip = FileSystems.newFileSystem(jar);
                URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
            show("entries", () -> file.stream().toList() + " " + file.getEntry("notes/fox.txt").getCrc());
            show("file system", () -> Files.size(zip.getPath("notes", "fox.txt")));
            show("class", () -> loader.loadClass("Archives$Packed").getConstructor().newInstance());
            show("resource", () -> loader.getResourceAsStream("notes/fox.txt").readAllBytes().length);
        } finally {
            Files.delete(jar);
        }
        show("run-time image", () -> Arrays.copyOf(Files.readAllBytes(Path.of(URI.create("jrt:/java.base/java/lang/Object.class"))), 4));
    }
}
