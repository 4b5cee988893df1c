# shellcheck shell=bash
# The VM starts with the options of well-known start scripts, and rejects the values that HotSpot rejects.
vm=$1
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cd "$directory" || exit 2
check_options() {
    "$vm" "$@" -version >/dev/null 2>&1
    echo "$*: $?"
}
check_options -Xmx1G -Xms1G -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 \
    '-Xlog:gc*:file=gc.log:time,tags:filecount=10,filesize=100M' -Dcom.sun.management.jmxremote
check_options --add-opens=java.base/java.lang=ALL-UNNAMED -Dignore.endorsed.dirs= -Djava.util.logging.config.file=absent -classpath ''
check_options -Xshare:auto -Xss1m -XX:-OmitStackTraceInFastThrow -XX:+HeapDumpOnOutOfMemoryError -XX:ErrorFile=hs_err_pid%p.log -Xlog:disable
check_options -Xss4M -XX:ReservedCodeCacheSize=128m -XX:MaxMetaspaceSize=384m -XX:InitialRAMPercentage=1 -XX:MaxRAMPercentage=75.0
check_options -XX:FlightRecorderOptions=stackdepth=256 -XX:-UseContainerSupport -XX:-MaxFDLimit -XX:+ReduceSignalUsage
check_options -version --unknown
check_options -XX:+IgnoreUnrecognizedVMOptions -XX:-IgnoreUnrecognizedVMOptions --unknown
check_options --unknown -XX:+IgnoreUnrecognizedVMOptions
check_options -XX:MaxRAMPercentage=101
check_options -Xss2g
check_options -XX:ThreadStackSize=18014398509481984
check_options -Xmx64m -XX:MinHeapSize=128m
printf '# comment\nMaxHeapSize=64m\nThreadStackSize=2048\n' > flags
"$vm" -Xmx128m -XX:Flags=flags -XX:+PrintFlagsFinal -version 2>/dev/null | awk '$2 ~ /^(MaxHeapSize|ThreadStackSize)$/ { print $1, $2, $4 }'
"$vm" -Xmx128m -XX:+PrintCommandLineFlags -version 2>/dev/null | grep -o -- '-XX:MaxHeapSize=[0-9]*'
