#!/usr/bin/env bash
# Measures the learner and triage on our own two test libraries, and prints Markdown tables: how many
# known rules are learned, how planted bugs and misuse are judged, and how fast crashes are triaged.
set -euo pipefail
export LC_ALL=C

HERE=$(dirname "$0")
export CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
readonly FIXTURES=$HERE/../tests/fixtures SEEDS=5 CRASHES=1000

if (($# != 1)); then
    echo "usage: $0 WORK" >&2
    exit 2
fi
work=$(realpath -m "$1")/learning
rm -rf "$work"
mkdir -p "$work"

# build FIXTURE DIR
build() {
    [[ -e $work/lib$1.so ]] ||
        AFL_QUIET=1 afl-clang-fast -O1 -g -fPIC -shared "$FIXTURES/$1"/*.c -o "$work/lib$1.so"
    "$CALLFUZZ" build -o "$2" -H "$FIXTURES/$1/$1.h" -l "$work/lib$1.so" >>"$work/log" 2>&1
}

measure_rules() {
    local seed
    printf '| Seed | Precision, %% | Recall, %% |\n|--:|--:|--:|\n'
    for ((seed = 1; seed <= SEEDS; seed++)); do
        build rulebook "$work/rules$seed"
        "$CALLFUZZ" learn "$work/rules$seed" -s "$seed" >>"$work/log" 2>&1
        "$HERE/score.sh" --json "$work/rules$seed" | jq -r "[.precision, .recall | . * 10 | floor / 10] | \"| $seed | \(.[0]) | \(.[1]) |\""
    done
}

# Each file is one of the planted programs behind a call of its own, so that no two are alike.
write_crashes() {
    local programs=("$FIXTURES"/planted/programs/*.txt) i
    mkdir -p "$1/out/default/crashes"
    for ((i = 0; i < CRASHES; i++)); do
        {
            printf '<900> load unsigned = %d\n<901> call pl_round_down (<900>, <900>)\n' $((i + 1))
            cat "${programs[i % ${#programs[@]}]}"
        } >"$work/crash.txt"
        "$CALLFUZZ" pack "$1" "$work/crash.txt" -o "$1/out/default/crashes/id:$i"
    done
}

# count_bugs DIR PROGRAM...: how many of the programs are called a bug.
count_bugs() {
    local program count=0
    for program in "${@:2}"; do
        "$CALLFUZZ" triage "$1" "$program" >>"$work/log" 2>&1 || count=$((count + ($? == 1)))
    done
    echo "$count of $(($# - 1))"
}

measure_triage() {
    local start
    build planted "$work/verdicts"
    printf '| Figure | Result |\n|---|--:|\n'
    echo "| Programs of planted bugs called \`bug\` | $(count_bugs "$work/verdicts" "$FIXTURES"/planted/programs/bug-*) |"
    echo "| Programs of misuse called \`bug\` | $(count_bugs "$work/verdicts" "$FIXTURES"/planted/programs/misuse-*) |"
    build planted "$work/crashes"
    write_crashes "$work/crashes"
    start=$SECONDS
    "$CALLFUZZ" triage "$work/crashes" --json >"$work/crashes.json" 2>>"$work/log" || (($? == 1))
    echo "| Seconds to triage $CRASHES crash files, pilot included | $((SECONDS - start)) |"
    echo "| Findings that they come to | $(jq length "$work/crashes.json") |"
}

measure_rules
echo
measure_triage
