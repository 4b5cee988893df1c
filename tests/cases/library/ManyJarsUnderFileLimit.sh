# shellcheck shell=bash
# Expected: "loaded 1400". A class path of 700 jars works under `ulimit -n 1024`, as each open jar takes one descriptor.
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
mkdir lib
cat > Main.java <<'JAVA'
import java.io.*;
import java.util.zip.*;

public class Main {
    static byte[] emptyClass(String name) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE); out.writeInt(52); out.writeShort(5);
        out.write(1); out.writeUTF(name); out.write(7); out.writeShort(1);
        out.write(1); out.writeUTF("java/lang/Object"); out.write(7); out.writeShort(3);
        for (int word : new int[] {0x21, 2, 4, 0, 0, 0, 0}) out.writeShort(word);
        return bytes.toByteArray();
    }

    public static void main(String[] arguments) throws Exception {
        int jars = Integer.parseInt(arguments[1]), loaded = 0;
        for (int i = 0; i < jars; i++) {
            if (arguments[0].equals("write")) {
                try (var jar = new ZipOutputStream(new FileOutputStream("lib/" + i + ".jar"))) {
                    for (String name : new String[] {"p" + i + "/A", "p" + i + "/B"}) {
                        jar.putNextEntry(new ZipEntry(name + ".class"));
                        jar.write(emptyClass(name));
                    }
                }
            } else {
                for (String name : new String[] {".A", ".B"}) {
                    try { Class.forName("p" + i + name); loaded++; } catch (ClassNotFoundException e) {}
                }
            }
        }
        if (arguments[0].equals("load")) System.out.println("loaded " + loaded);
    }
}
JAVA
jars=${JARS:-700}
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Main.java && "$JAVA_HOME/bin/java" -cp . Main write "$jars" || exit 2
ulimit -n "${FILES:-1024}"
"$vm" -cp ".$(for ((i = 0; i < jars; i++)); do printf ':lib/%d.jar' "$i"; done)" Main load "$jars"
