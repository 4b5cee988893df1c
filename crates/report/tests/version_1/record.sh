#!/bin/sh
# Usage: record.sh UNSTACK, where UNSTACK is a build that writes format_version 1.
# Records stats.json and profile.json. To keep them small it drops entries, and changes none.
set -eu
fixtures=$(dirname "$0") output=$(mktemp -d)
trap 'rm -r "$output"' EXIT
javac -nowarn -d "$output" "$fixtures/Count.java"
"$1" --stats="$output/stats.json" --profile="$output/profile.json" -cp "$output" Count
trim='(., .boot, .library, .application).pairs |= with_entries(select(.key | test("^New|Length$")))'
jq -c "$trim" "$output/stats.json" > "$fixtures/stats.json"
jq -c ".stats |= ($trim) | .methods |= map(select(.name | test(\"^Count[.](Choose|Length)\")))
    | .runs |= map(select(.counts[0] >= 2000 or .forms[0] == \"NewFinalized\")) | .stacks |= .[:1] | .frames |= .[:1]" \
    "$output/profile.json" > "$fixtures/profile.json"
