# shellcheck shell=bash
# -XX:+PrintFlagsFinal lists MaxHeapSize and MaxDirectMemorySize on standard output in HotSpot's format, which start scripts parse to size the heap.
vm=$1
"$vm" -Xmx256m -XX:+PrintFlagsFinal -version 2>/dev/null |
    awk '$2 == "MaxHeapSize" || $2 == "MaxDirectMemorySize" { print $2, $3, $4 }' | sort
