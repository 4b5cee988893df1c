# shellcheck shell=bash
# Expected: "opened 2000". The VM raises the soft limit on open files to the hard limit at start-up, as HotSpot does (MaxFDLimit).
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
cat > Main.java <<'JAVA'
public class Main {
    public static void main(String[] arguments) {
        var files = new java.util.ArrayList<java.io.InputStream>();
        try {
            while (files.size() < 2000) files.add(new java.io.FileInputStream("/dev/null"));
        } catch (java.io.IOException e) {}
        System.out.print("opened ");
        System.out.println(files.size());
    }
}
JAVA
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Main.java || exit 2
ulimit -Sn 1024
"$vm" -cp . Main
