# shellcheck shell=bash
# A file that the program opens never gets the descriptor of a standard stream that was closed at start-up.
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cat > "$directory/Main.java" <<'END'
public class Main {
    public static void main(String[] args) throws Exception {
        try (var first = new java.io.FileOutputStream(args[0]); var second = new java.io.FileOutputStream(args[0], true)) {
            System.out.println("standard output");
            System.err.println("standard error");
            second.write("file\n".getBytes());
        }
    }
}
END
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 "$directory/Main.java"
"$vm" -cp "$directory" Main "$directory/data" >&-
echo "closed standard output: $? $(cat "$directory/data")"
JAVA_TOOL_OPTIONS=-Da=b "$vm" -cp "$directory" Main "$directory/data" 2>&-
echo "closed standard error: $? $(cat "$directory/data")"
"$vm" -verbose:class -XX:+PrintFlagsFinal -showversion -cp "$directory" Main "$directory/data" >/dev/full 2>/dev/full
echo "full streams: $? $(cat "$directory/data")"
