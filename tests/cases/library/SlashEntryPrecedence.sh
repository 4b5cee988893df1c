# shellcheck shell=bash
# An entry named X.class/ defines class X, and wins over X.class in a later jar of the class path.
vm=$1
dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT
cat > "$dir/Make.java" <<'END'
import java.io.FileOutputStream;
import java.util.zip.*;
import org.objectweb.asm.*;

public class Make {
    static byte[] part(int number, String version) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, "p/Part" + number, null, "java/lang/Object", null);
        writer.visitField(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "VERSION", "Ljava/lang/String;", null, version);
        return writer.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        try (var jar = new ZipOutputStream(new FileOutputStream(args[0] + "/a.jar"))) {
            jar.putNextEntry(new ZipEntry("p/Part15.class/"));
            jar.write(part(15, "a"));
        }
        try (var jar = new ZipOutputStream(new FileOutputStream(args[0] + "/b.jar"))) {
            for (int i = 0; i < 20; i++) {
                jar.putNextEntry(new ZipEntry("p/Part" + i + ".class"));
                jar.write(part(i, "b"));
            }
        }
    }
}
END
cat > "$dir/Main.java" <<'END'
public class Main {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20; i++) {
            System.out.print(Class.forName("p.Part" + i).getField("VERSION").get(null));
        }
        System.out.println();
    }
}
END
asm=/usr/share/java/asm.jar
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 -cp "$asm" "$dir"/*.java
"$vm" -cp "$dir:$asm" Make "$dir"
"$vm" -cp "$dir:$dir/a.jar:$dir/b.jar" Main
