# shellcheck shell=bash
# With -XX:+IgnoreUnrecognizedVMOptions the VM starts despite unknown -X and -- options, on the command line or in JAVA_TOOL_OPTIONS.
vm=$1
for option in -XstartOnFirstThread -Xtune:virtualized --some-future-option=1; do
    "$vm" -XX:+IgnoreUnrecognizedVMOptions "$option" -version 2>/dev/null
    echo "$option: $?"
done
JAVA_TOOL_OPTIONS='-XX:+IgnoreUnrecognizedVMOptions -Xtune:virtualized' "$vm" -version 2>/dev/null
echo "JAVA_TOOL_OPTIONS: $?"
