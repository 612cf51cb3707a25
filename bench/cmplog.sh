#!/usr/bin/env bash
# Asks what CmpLog is worth. Each library is fuzzed as a plain AFL++ build, as a CmpLog build with
# only the mutator's own use of the operands, and as one with AFL++'s CmpLog stage too.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly NAMES=(cjson zlib libpng sqlite3)

if (($# < 1 || $# > 3)) || [[ ! ${2:-1}${3:-1} =~ ^[0-9]+$ ]]; then
    echo "usage: $0 WORK [SECONDS [SEED]]" >&2
    exit 2
fi
work=$(realpath -m "$1") seconds=${2:-60} seed=${3:-1}
runs=$work/core/${seconds}s-seed$seed

measure() {
    "$HERE/core.sh" -V "$seconds" -s "$seed" "$@" "$work" "${NAMES[@]}" >&2
}

branches() {
    jq .cov.branches.covered "$runs-$1/$2.json"
}

measure --build afl
measure --build cmplog
measure --build cmplog --cmplog-stage
echo "| Library | Plain build | CmpLog build | With its stage | Entries from CmpLog's stage |"
echo '|---|--:|--:|--:|--:|'
for name in "${NAMES[@]}"; do
    found=$(find "$runs-cmplog-stage/$name/out/default/queue" -maxdepth 1 \( -name '*op:its*' -o -name '*op:colorization*' \) | wc -l)
    echo "| $name | $(branches afl "$name") | $(branches cmplog "$name") | $(branches cmplog-stage "$name")" \
        "| $found of $(jq .status.queue "$runs-cmplog-stage/$name.json") |"
done
