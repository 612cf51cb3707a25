#!/usr/bin/env bash
# Measures verdicts and reach on a batch of stock Debian libraries, from untuned.txt. A batch gives a true
# figure only until someone has read its findings.
#
#   untuned.sh WORK run BATCH     fuzzes each library for 60 s, two at a time
#   untuned.sh WORK reach BATCH   prints how many of each one's functions were reached
#   untuned.sh WORK blind BATCH   writes each finding to WORK/BATCH/blind, without its verdict
#   untuned.sh WORK sought BATCH  the same for leaks, uninitialised results and failed steps alone
#   untuned.sh WORK score BATCH   prints the figures, from the labels in WORK/BATCH/labels/*.tsv
#
# The variable BACKEND names a back end for `run`, other than the default.
#
# A label is a line with four fields: the library, the finding's number in blind/, `real` or
# `false`, and a name for its cause that is the same for all findings with that cause.
set -euo pipefail
shopt -s nullglob

here=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$here/libraries.sh"
# shellcheck source=debian.sh
source "$here/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}

# column N: that field of each of the batch's rows.
column() {
    awk -v batch="$batch" -v n="$1" '$1 == batch { print $n }' "$here/untuned.txt"
}

fuzz() {
    local options status=0
    read -r _ _ _ options < <(grep "^$batch $1 " "$here/untuned.txt")
    rm -rf "${out:?}/$1"
    # shellcheck disable=SC2086 # They are several words.
    offline "$CALLFUZZ" fuzz -o "$out/$1" -V 60 -s 1 ${BACKEND:+--backend "$BACKEND"} $options &>"$out/$1.log" </dev/null || status=$?
    echo "$1 $status $(grep -m 1 '^Findings:\|^callfuzz:' "$out/$1.log")"
}

run() {
    local name packages
    mapfile -t packages < <(column 3)
    require_packages "${packages[@]}"
    mkdir -p "$out"
    for name in $(column 2); do
        (($(jobs -r | wc -l) < 2)) || wait -n
        fuzz "$name" &
    done
    wait
}

# A library with no campaign counts as 0.
reach() {
    local name
    for name in $(column 2); do
        { offline "$CALLFUZZ" status "$out/$name" --json 2>/dev/null || echo '{}'; } |
            jq -c --arg name "$name" '{$name, reached: (.functions.reached // 0), total: (.functions.total // 1)}'
    done | jq -rs 'map(.share = 100 * .reached / .total)
        | "| Library | Functions | Reached |", "|---|--:|--:|",
          (.[] | "| \(.name) | \(.total) | \(.share | round)% |"),
          "| Mean | | \(map(.share) | add / length | round)% |"'
}

# The findings are numbered in the order of their programs' hashes, which says nothing of a verdict.
# The argument is a pattern for the groups that are wanted.
blind() {
    local name folder number group
    rm -rf "$out/blind"
    mkdir -p "$out/blind"
    for name in $(column 2); do
        number=0
        while read -r _ folder; do
            folder=${folder%/*}
            group=$(jq -r 'if .failed_allocation or (.symptom | test("after a failed")) then "failure"
                elif .kind | IN("leak", "uninitialised", "round-trip") then .kind else "crash" end' \
                "$folder/finding.json")
            [[ $group =~ $1 ]] || continue
            number=$((number + 1))
            {
                echo "=== $name $number"
                jq -r '.symptom, (.stack[:6][] | "  at \(.function) (\(.module)+\(.offset))")' \
                    "$folder/finding.json"
                cut -c -1000 "$folder/program.txt"
                echo
            } >>"$out/blind/$name.txt"
            jq -c --arg name "$name" --arg number "$number" --arg group "$group" \
                '{library: $name, $number, $group, id, verdict}' "$folder/finding.json"
        done < <(find "$out/$name" -path '*/findings/[!.]*/program' -exec sha1sum {} + 2>/dev/null | sort)
    done >"$out/key.json"
}

score() {
    cat "$out"/labels/*.tsv </dev/null |
        jq -Rrn --slurpfile findings "$out/key.json" --arg libraries "$(column 2)" \
            -f "$here/untuned.jq"
}

[[ $# == 3 && $2 =~ ^(run|reach|blind|sought|score)$ ]] || die "usage: $0 WORK run|reach|blind|sought|score BATCH"
work=$(realpath -m "$1") batch=$3 out=$work/$3
[[ -n $(column 2) ]] || die "untuned.txt has no batch $batch"
case $2 in
run) run ;;
reach) reach ;;
blind) blind . ;;
sought) blind 'failure|leak|uninitialised' ;;
score) score ;;
esac
