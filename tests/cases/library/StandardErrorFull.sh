# shellcheck shell=bash
# Expected: "hi", "status 0", "status 1". A launcher message that cannot be written to standard error does not abort the VM.
vm=$1; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; cd "$work" || exit 2
echo 'public class Hi { public static void main(String[] a) { System.out.println("hi"); } }' > Hi.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Hi.java || exit 2
JAVA_TOOL_OPTIONS=-Dx=1 "$vm" -cp . Hi 2> /dev/full; echo "status $?"
"$vm" -Xunknown Hi 2> /dev/full; echo "status $?"
