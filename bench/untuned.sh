#!/usr/bin/env bash
# Measures verdicts and reach on a batch of stock Debian libraries, from untuned.txt. A batch gives a true
# figure only until someone has read its findings.
#
#   untuned.sh WORK run BATCH     fuzzes each library for 60 s, two at a time
#   untuned.sh WORK reach BATCH   prints how many of each one's functions were reached, and its speed
#   untuned.sh WORK blind BATCH   writes each finding to WORK/BATCH/blind, without its verdict
#   untuned.sh WORK sought BATCH  the same for leaks, uninitialised results and failed steps alone
#   untuned.sh WORK score BATCH   prints the figures, from the labels in WORK/BATCH/labels/*.tsv
#   untuned.sh WORK qemu BATCH    compares the native back end with QEMU, in 30 s for each
#
# With `--project` before WORK, `run` gives each one's source package to `fuzz --project` for 300 s, with
# no other option, and the folder of the results is WORK/BATCH-project.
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
# shellcheck source=runs.sh
source "$here/runs.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}

# column N: that field of each of the batch's rows.
column() {
    awk -v batch="$batch" -v n="$1" '$1 == batch { print $n }' "$here/untuned.txt"
}

# describe_row NAME: sets `package`, and the `options` that build its campaign.
describe_row() {
    local row
    read -ra row < <(grep "^$batch $1 " "$here/untuned.txt")
    package=${row[2]} options=("${row[@]:3}")
}

# fuzz NAME CAMPAIGN OPTION...
fuzz() {
    local status=0 start=$SECONDS
    rm -rf "$2"
    offline "$CALLFUZZ" fuzz -o "$2" -s 1 "${@:3}" &>"$2.log" </dev/null || status=$?
    echo "$1: status $status after $((SECONDS - start)) s. $(grep -m 1 '^Findings:\|^callfuzz:' "$2.log")"
}

# for_each_library FUNCTION
for_each_library() {
    local names packages
    mapfile -t names < <(column 2)
    mapfile -t packages < <(column 3)
    require_packages "${packages[@]}"
    mkdir -p "$out"
    run_lanes 2 "$1" "${names[@]}"
}

fuzz_binary() {
    describe_row "$1"
    fuzz "$1" "$out/$1" -V 60 "${options[@]}"
}

fuzz_project() {
    local tree
    describe_row "$1"
    tree=$(source_tree "$(dpkg-query -W -f '${source:Package}' "$package")")
    fuzz "$1" "$out/$1" -V 300 --project "$tree"
}

# dies HARNESS PROGRAM: in any of five runs, as a wild access may depend on where the memory lies.
dies() {
    for _ in {1..5}; do
        offline timeout 5 "$@" &>/dev/null || (($? <= 128)) || return 0
    done 2>/dev/null
    return 1
}

# The programs of a native campaign that end the rewritten library by a signal, and not the original.
false_crashes() {
    local program
    for program in "$1"/out/*/crashes/id* "$1"/faults/*,unrepeated; do
        dies "$1/harness" "$program" || ! dies "$1/trace/harness" "$program" || echo "$program"
    done
}

# The native back end counts the edges of both queues.
fuzz_both_ways() {
    local backend campaign=$out/$1
    [[ ! -e $campaign.json ]] || return 0
    describe_row "$1"
    for backend in native qemu; do
        fuzz "$1" "$campaign.$backend" -V 30 --backend "$backend" "${options[@]}" >&2
        offline "$CALLFUZZ" status "$campaign.$backend" --json >"$campaign.$backend.json"
    done
    offline "$CALLFUZZ" build -o "$campaign.qemu" --backend native "${options[@]}" &>>"$campaign.qemu.log"
    offline "$CALLFUZZ" status "$campaign.qemu" --json |
        jq -s --arg name "$1" --arg crashes "$(false_crashes "$campaign.native")" \
            '{$name, edges: [.[0, 2].edges.covered], programs: [.[0, 1].executions],
              crashes: ($crashes | split("\n"))}' "$campaign".{native,qemu}.json - >"$campaign.part"
    mv "$campaign.part" "$campaign.json"
}

# A library with no result counts against the native back end.
compare_with_qemu() {
    local name
    out+=-qemu
    for_each_library fuzz_both_ways
    for name in $(column 2); do
        cat "$out/$name.json" 2>/dev/null || jq -n --arg name "$name" '{$name}'
    done | jq -rs 'def ratio: if . and .[1] > 0 then 100 * .[0] / .[1] | round / 100 else "none" end;
        "| Library | Native over QEMU: edges | Programs | False crashes |", "|---|--:|--:|--:|",
        (.[] | "| \(.name) | \(.edges | ratio) | \(.programs | ratio) | \(.crashes | length) |"),
        "", "Native covers at least as much on \(map(select(.edges and .edges[0] >= .edges[1])) | length) of \(length)."'
}

# A library with no campaign counts as 0.
reach() {
    local name
    for name in $(column 2); do
        { offline "$CALLFUZZ" status "$out/$name" --json 2>/dev/null || echo '{}'; } |
            jq -c --arg name "$name" '{$name, reached: (.functions.reached // 0),
                total: (.functions.total // 1), speed: (.executions_per_second // 0)}'
    done | jq -rs 'map(.share = 100 * .reached / .total)
        | "| Library | Functions | Reached | Programs a second |", "|---|--:|--:|--:|",
          (.[] | "| \(.name) | \(.total) | \(.share | round)% | \(.speed | round) |"),
          "| Mean reach, median speed | | \(map(.share) | add / length | round)% | "
            + "\(map(.speed) | sort | .[length / 2 | floor] | round) |"'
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

way=binary
[[ ${1:-} != --project ]] || { way=project && shift; }
[[ $# == 3 && $2 =~ ^(run|reach|blind|sought|score|qemu)$ ]] ||
    die "usage: $0 [--project] WORK run|reach|blind|sought|score|qemu BATCH"
work=$(realpath -m "$1") batch=$3 out=$work/$3
[[ $way == binary ]] || out+=-project
[[ -n $(column 2) ]] || die "untuned.txt has no batch $batch"
case $2 in
run)
    [[ $way == binary ]] || update_indexes
    for_each_library "fuzz_$way"
    ;;
reach) reach ;;
blind) blind . ;;
sought) blind 'failure|leak|uninitialised' ;;
score) score ;;
qemu) compare_with_qemu ;;
esac
