# shellcheck shell=bash
# A class in a jar of -Xbootclasspath/a loads although its entry has a wrong CRC, as it does from the class path.
vm=$1
dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT
cat > "$dir/Hello.java" <<'END'
import java.io.ByteArrayOutputStream;
import java.nio.file.*;
import java.util.zip.*;

public class Hello {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.out.println("loaded");
            return;
        }
        var buffer = new ByteArrayOutputStream();
        try (var jar = new ZipOutputStream(buffer)) {
            jar.putNextEntry(new ZipEntry("Hello.class"));
            jar.write(Files.readAllBytes(Path.of(args[0], "Hello.class")));
        }
        byte[] bytes = buffer.toByteArray();
        bytes[new String(bytes, "ISO-8859-1").lastIndexOf("PK\1\2") + 16] ^= 1;
        Files.write(Path.of(args[0], "a.jar"), bytes);
    }
}
END
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 "$dir/Hello.java"
"$vm" -cp "$dir" Hello "$dir"
"$vm" -cp "$dir/a.jar" Hello 2>/dev/null || echo "not loaded"
"$vm" -Xbootclasspath/a:"$dir/a.jar" -cp "$dir/none" Hello 2>/dev/null || echo "not loaded"
