# shellcheck shell=bash
# Late classes of a package come from the entry that the JDK's loader chooses: among duplicate entries, behind a launch
# script, in a directory that changes, and in a jar that was deleted.
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cd "$directory" || exit 2
cat > Main.java <<'END'
import java.io.*;
import java.nio.file.*;
import java.util.zip.*;
import org.objectweb.asm.*;

public class Main {
    static byte[] generateClass(String name, String origin) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, name, null, "java/lang/Object", null);
        writer.visitField(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "ORIGIN", "Ljava/lang/String;", null, origin);
        return writer.toByteArray();
    }

    /** Every third entry is stored, and the entry of p.C18 appears twice. */
    static void writeJar(String origin, int count, String prefix) throws IOException {
        var buffer = new ByteArrayOutputStream();
        try (var jar = new ZipOutputStream(buffer)) {
            for (int index = 0; index <= count; index++) {
                String name = "p/C" + (index == count ? 18 : index);
                byte[] bytes = generateClass(name, index == count ? origin + "-duplicate" : origin);
                var entry = new ZipEntry(index == count ? "p/DUP.class" : name + ".class");
                if (index % 3 == 0) {
                    var checksum = new CRC32();
                    checksum.update(bytes);
                    entry.setMethod(ZipEntry.STORED);
                    entry.setSize(bytes.length);
                    entry.setCrc(checksum.getValue());
                }
                jar.putNextEntry(entry);
                jar.write(bytes);
            }
        }
        Files.write(Path.of(origin + ".jar"), (prefix + buffer.toString("ISO-8859-1").replace("p/DUP.", "p/C18.")).getBytes("ISO-8859-1"));
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            writeJar("first", 20, "#!/bin/sh\nexit 1\n");
            writeJar("second", 30, "");
            return;
        }
        for (int index = 0; index < 30; index++) {
            if (index == 12) Files.delete(Path.of("first.jar"));
            if (index >= 14 && index <= 16) Files.write(Path.of("classes/p/C" + index + ".class"), generateClass("p/C" + index, "directory"));
            Class<?> type = Class.forName("p.C" + index);
            String location = Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).getFileName().toString();
            System.out.println(index + " " + type.getField("ORIGIN").get(null) + " " + location);
        }
    }
}
END
asm=/usr/share/java/asm.jar
mkdir -p classes/p
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -cp "$asm" Main.java
"$vm" -cp ".:$asm" Main write
"$vm" -cp ".:$asm:classes:first.jar:second.jar" Main
