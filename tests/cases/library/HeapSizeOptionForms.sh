# shellcheck shell=bash
# The maximum heap size is 512 MB with a hexadecimal -Xmx, with -XX:MaxRAMFraction, and with an -XX:MinHeapSize above the default maximum.
# max-jdk: 21
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cat > "$directory/PrintMaxHeap.java" <<'END_OF_SOURCE'
public class PrintMaxHeap {
    public static void main(String[] args) {
        // Rounds to a multiple of 128 MB, because some collectors exclude a survivor space from maxMemory().
        System.out.print(Math.round(Runtime.getRuntime().maxMemory() / (double) (128 << 20)) * 128);
    }
}
END_OF_SOURCE
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 "$directory/PrintMaxHeap.java"
for option in -Xmx0x20000000 -XX:MaxRAMFraction=2 -XX:MinHeapSize=512m; do
    echo "$option: $("$vm" -XX:MaxRAM=1g "$option" -cp "$directory" PrintMaxHeap 2>/dev/null)"
done
