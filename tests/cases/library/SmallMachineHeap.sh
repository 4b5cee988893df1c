# shellcheck shell=bash
# With 256 MB of memory or less the default heap is about half of it, so a program can keep 80 MB of 256 MB and 40 MB of 128 MB.
vm=$1
dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT
cat > "$dir/Keep.java" <<'END'
public class Keep {
    public static void main(String[] args) {
        byte[][] kept = new byte[Integer.parseInt(args[0]) * 16][];
        for (int i = 0; i < kept.length; i++) kept[i] = new byte[64 << 10];
    }
}
END
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 "$dir/Keep.java"
"$vm" -XX:MaxRAM=256m -cp "$dir" Keep 80 2>/dev/null
echo "80 of 256: $?"
"$vm" -XX:MaxRAM=128m -cp "$dir" Keep 40 2>/dev/null
echo "40 of 128: $?"
