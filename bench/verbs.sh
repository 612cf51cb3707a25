#!/usr/bin/env bash
# Times each verb, in seconds on one core, on copies of the campaigns that core.sh leaves.
#
#   verbs.sh WORK [NAME]...
# shellcheck disable=SC2016 # The backquotes are Markdown's.
set -euo pipefail
export LC_ALL=C

HERE=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}

# timed LABEL VERB [ARGUMENT]...: on the campaign in hand.
timed() {
    local start=$EPOCHREALTIME
    offline "$CALLFUZZ" "$2" "$copy" "${@:3}" &>"$copy.log" </dev/null || (($? == 1)) ||
        die "$2 failed; see $copy.log"
    jq -nc --arg row "$1" "{\$row, figure: (($EPOCHREALTIME - $start) * 100 | round / 100)}"
}

measure() {
    local copy=$work/verbs/$1 program function counted
    rm -rf "$copy" "$copy.bundle"
    cp -a "$work/core/300s-seed1-afl/$1" "$copy"
    counted=$("$HERE/targets.sh" "$work" library cov "$1")
    # This also brings the copy up to date, which is not to be timed.
    offline "$CALLFUZZ" status "$copy" --json 2>/dev/null >"$copy.json"
    function=$(jq -r '.functions.not_reached[0] // empty' "$copy.json")
    function=${function:-$(jq -r '.functions[0].name' "$copy/api.json")}
    program=$(find "$copy/out/default/queue" -name 'id:*' -printf '%s %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
    jq -nc --argjson figure "$(find "$copy/out/default/queue" -name 'id:*' | wc -l)" '{row: "Programs in the queue", $figure}'
    timed '`status`' status
    timed '`rules`' rules
    timed '`why`' why "$function"
    timed '`report`' report
    timed '`run`' run "$program"
    timed '`show`' show "$program"
    timed '`export`' export "$program"
    timed '`pack`' pack "$program" -o "$copy.packed"
    timed '`min`' min "$program" -o "$copy.small"
    timed '`cov`' cov -l "$counted"
    timed '`diff`' diff -l "$counted"
    timed '`bundle`' bundle -o "$copy.bundle"
    timed '`triage`, again' triage
    rm -r "$copy/findings"
    timed '`triage`, of all faults' triage
    timed '`learn`' learn
    timed '`fuzz -V 10`, resuming' fuzz -V 10
}

(($# >= 1)) || die "usage: $0 WORK [NAME]..."
work=$(realpath -m "$1") names=("${@:2}")
((${#names[@]} > 0)) || names=(cjson sqlite3)
"$HERE/core.sh" "$work" "${names[@]}" >&2
mkdir -p "$work/verbs"
for name in "${names[@]}"; do
    measure "$name" >"$work/verbs/$name.times"
done
cd "$work/verbs"
for name in "${names[@]}"; do
    jq -s . "$name.times"
done | jq -rs --args '"| | \($ARGS.positional | join(" | ")) |", "|---|" + ($ARGS.positional | map("--:|") | add),
    (transpose[] | "| \(.[0].row) | \(map(.figure) | join(" | ")) |")' "${names[@]}"
