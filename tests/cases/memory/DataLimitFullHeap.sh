#!/bin/bash
# A heap that fits under `ulimit -d` fills up and throws, and the collector does not abort for lack of its own memory.
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
cat > Main.java <<'JAVA'
public class Main {
    public static void main(String[] arguments) {
        var list = new java.util.ArrayList<long[]>();
        try {
            while (true) list.add(new long[12]);
        } catch (OutOfMemoryError e) {
            int count = list.size();
            list = null;
            System.out.println(e.getMessage() + " " + (count > 500_000));
        }
    }
}
JAVA
"$JAVA_HOME/bin/javac" Main.java || exit 2
ulimit -d 600000
"$vm" -Xms16m -Xmx128m -XX:+UseSerialGC -cp . Main
