#!/bin/bash
# Retaining more classes than the class space holds throws OutOfMemoryError, and unloading them makes room again.
# HotSpot's class space is bounded by the option, and unstack's by `ulimit -d`.
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
{
    echo 'class Large {'
    seq -f 'static void method%g() {}' 3000
    echo '}'
} > Large.java
cat > Main.java <<'JAVA'
public class Main extends ClassLoader {
    static Class<?> define(byte[] bytes) {
        return new Main().defineClass("Large", bytes, 0, bytes.length);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = java.nio.file.Files.readAllBytes(java.nio.file.Path.of("Large.class"));
        var classes = new java.util.ArrayList<Class<?>>();
        try {
            while (true) classes.add(define(bytes));
        } catch (OutOfMemoryError e) {
            classes.clear();
            System.out.println(e.getMessage());
        }
        for (int i = 0; i < 20; i++) classes.add(define(bytes));
        System.out.println(classes.size());
    }
}
JAVA
"$JAVA_HOME/bin/javac" Main.java Large.java || exit 2
ulimit -d 500000
"$vm" -Xmx32m -XX:+UseSerialGC -XX:MaxMetaspaceSize=48m -cp . Main
