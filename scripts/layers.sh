#!/usr/bin/env bash
# Fails on an include that runs against the order of the folders, in which each may use only those
# before it. A subfolder counts as its folder.
#
#   layers.sh [ROOT]
set -euo pipefail
cd "${1:-.}"

readonly ORDER='base protocol sandbox target-harness qemu-mode e9-mode api prog dict runner gen learn
afl-mutator triage libfuzzer drivers project campaign report cli'
# These end up in a process with the library under test, so no later folder may use them.
readonly APART='target-harness qemu-mode e9-mode'

find . \( -name '.?*' -o -path ./build -o -path ./tests -o -path ./bench -o -path ./examples \) -prune \
    -o -type f \( -name '*.[chS]' -o -name '*.cc' \) -exec awk -v order="${ORDER//$'\n'/ }" -v apart=" $APART " '
    BEGIN { for (count = split(order, names); count > 0; count--) place[names[count]] = count }
    function complain(why) {
        printf "%s:%d: %s\n", substr(FILENAME, 3), FNR, why
        failed = 1
    }
    FNR == 1 {
        split(FILENAME, parts, "/")
        own = parts[2]
        if (!(own in place)) complain(own "/ has no place in the order of scripts/layers.sh")
    }
    own in place && match($0, /^ *# *include *"[^"\/]*\//) {
        split($0, parts, /["\/]/)
        used = parts[2]
        if (used != own && (!(used in place) || place[used] > place[own] || index(apart, " " used " ")))
            complain(own "/ may not use " used "/")
    }
    END { exit failed }' {} +
