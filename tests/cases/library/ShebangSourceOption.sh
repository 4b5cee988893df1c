# shellcheck shell=bash
# The kernel passes the rest of a "#!" line as one argument, so the launcher splits a first argument that starts with --source at whitespace (JEP 330).
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cat > "$directory/greet" <<END
#!$vm --source 17 -Dgreeting=hello
public class Greet {
    public static void main(String[] args) {
        System.out.println(System.getProperty("greeting") + " " + String.join(",", args));
    }
}
END
chmod +x "$directory/greet"
"$directory/greet" first "second argument" 2>/dev/null
echo "exit status: $?"
