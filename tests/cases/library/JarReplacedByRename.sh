# shellcheck shell=bash
# A class-path jar that is already open keeps serving its classes after another file is renamed over it.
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
        for (String version : new String[] {"a", "b"}) {
            try (var jar = new ZipOutputStream(new FileOutputStream(args[0] + "/" + version + ".jar"))) {
                for (int i = 0; i < 20; i++) {
                    jar.putNextEntry(new ZipEntry("p/Part" + i + ".class"));
                    jar.write(part(i, version));
                }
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
            if (i == 2) new java.io.File(args[1]).renameTo(new java.io.File(args[0]));
        }
        System.out.println();
    }
}
END
asm=/usr/share/java/asm.jar
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 -cp "$asm" "$dir"/*.java
"$vm" -cp "$dir:$asm" Make "$dir"
"$vm" -cp "$dir:$dir/a.jar" Main "$dir/a.jar" "$dir/b.jar"
