#!/bin/bash
# Collections caused by allocation close unreachable streams before the descriptors run out.
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
cat > Main.java <<'JAVA'
public class Main {
    static Object sink;

    public static void main(String[] arguments) throws Exception {
        int count = 0;
        for (; count < 5_000; count++) {
            new java.io.FileInputStream("Main.java").read();
            sink = new byte[100_000];
            if (count % 100 == 0) Thread.sleep(1);
        }
        System.out.println("opened " + count);
    }
}
JAVA
"$JAVA_HOME/bin/javac" Main.java || exit 2
ulimit -n 1000
"$vm" -Xmx32m -cp . Main
