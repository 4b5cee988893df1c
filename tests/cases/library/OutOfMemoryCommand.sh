# shellcheck shell=bash
# -XX:OnOutOfMemoryError runs its commands once, and a heap that stays full does not change the exit status.
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cd "$directory" || exit 2
cat > Fill.java <<'END'
public class Fill {
    static Object[] list;

    public static void main(String[] args) {
        for (int round = 0; round < 2; round++) {
            list = null;
            try {
                while (true) list = new Object[] {list, new byte[10_000]};
            } catch (OutOfMemoryError expected) {
            }
        }
    }
}
END
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Fill.java
"$vm" -Xmx16m '-XX:OnOutOfMemoryError=echo first >> log; test %p -gt 1 && echo second >> log' Fill >/dev/null 2>&1
echo "exit status: $?"
cat log
("$vm" -Xmx16m '-XX:OnOutOfMemoryError=kill -9 %p' Fill >/dev/null; echo "killed: $?") 2>/dev/null
