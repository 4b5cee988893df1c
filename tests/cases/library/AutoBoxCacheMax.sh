# shellcheck shell=bash
# -XX:AutoBoxCacheMax widens the cache of Integer.valueOf.
vm=$1
dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT
cat > "$dir/Boxes.java" <<'END'
public class Boxes {
    public static void main(String[] args) {
        System.out.println(Integer.valueOf(1000) == Integer.valueOf(1000));
    }
}
END
"${JAVA_HOME:+$JAVA_HOME/bin/}javac" -J-XX:TieredStopAtLevel=1 "$dir/Boxes.java"
"$vm" -XX:AutoBoxCacheMax=2000 -cp "$dir" Boxes
