#!/usr/bin/env bash
# Measures, on one core, how far and how fast callfuzz gets with no rules written for it: reach and
# speed on cJSON, the time to build for zlib, and memory over a long run.
set -euo pipefail

readonly HERE=${0%/*}
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
rounds=3 seconds=30 executions=1000000 cpu=$(($(nproc) - 1))
# shellcheck source=rows.sh
source "$HERE/rows.sh"

usage() {
    cat >&2 <<END
usage: $0 [-r ROUNDS] [-V SECONDS] [-E EXECUTIONS] [-c CPU] WORK [reach|build|memory]...
  -r  rounds of each timed run; medians are judged (default $rounds)
  -V  length of a campaign (default $seconds)
  -E  memory is compared in the first and the tenth stretch of this many (default $executions)
  -c  the core to run on (default $cpu)
WORK is a folder for the libraries and the campaigns.
END
    exit 2
}

# fresh_campaign NAME: builds one in $campaign.
fresh_campaign() {
    local options
    mapfile -t options < <("$HERE/targets.sh" "$work" options afl "$1")
    rm -rf "$campaign"
    "$CALLFUZZ" build -o "$campaign" "${options[@]}" >>"$log" 2>&1
}

afl_figure() {
    awk -v key="$2" '$1 == key { print $3 }' "$1/default/fuzzer_stats"
}

# Runs the empty target under the campaign's own command, less the mutator, with a map of its size.
run_empty() {
    local words=() command=() word size
    eval "words=($("$CALLFUZZ" fuzz "$campaign" -V "$(((seconds + 2) / 3))" --dry-run))"
    for word in "${words[@]}"; do
        case $word in
        AFL_CUSTOM_MUTATOR_*) ;;
        -) command+=("$runs/empty-seeds") ;;
        "$campaign/out") command+=("$runs/empty-out") ;;
        "$campaign/harness") command+=("$runs/empty") ;;
        *) command+=("$word") ;;
        esac
    done
    rm -rf "$runs/empty-out"
    size=$(afl_figure "$campaign/out" total_edges)
    env EMPTY_MAP_SIZE="$size" "${command[@]}" >>"$log" 2>&1
    if ((($(afl_figure "$runs/empty-out" total_edges) + 63) / 64 != (size + 63) / 64)); then
        echo "$0: the empty target's map is not of the campaign's size, $size" >&2
        exit 2
    fi
}

measure_reach() {
    cc -O2 -c "$HERE/empty.c" -o "$runs/empty.o"
    AFL_QUIET=1 afl-clang-fast "$runs/empty.o" -o "$runs/empty"
    mkdir -p "$runs/empty-seeds"
    echo seed >"$runs/empty-seeds/seed"
    local round first results=$runs/reach.json
    : >"$results"
    for ((round = 1; round <= rounds; round++)); do
        fresh_campaign cjson
        # The pilot adds seeds of its own, so the first ones are measured before it.
        first=$("$CALLFUZZ" status "$campaign" --json)
        "$CALLFUZZ" fuzz "$campaign" -V "$seconds" -s "$round" >>"$log" 2>&1 || (($? == 1))
        run_empty
        "$CALLFUZZ" status "$campaign" --json |
            jq --argjson first "$first" ".empty = $(afl_figure "$runs/empty-out" execs_per_sec) |
                .edges.covered_by_seeds = \$first.edges.covered_by_seeds |
                .map.used_by_seeds = \$first.map.used_by_seeds" >>"$results"
    done
    each() { jq -s "map($1)" "$results"; }
    row "cJSON: functions reached in $seconds s, of $(each .functions.total | jq first)" \
        "$(each .functions.reached)"
    row 'cJSON: stability, %' "$(each .stability)"
    row 'cJSON: edges of the first seeds' "$(each .edges.covered_by_seeds)"
    row "cJSON: edges of the queue, of $(each .edges.total | jq first)" "$(each .edges.covered)"
    row 'cJSON: queue over seeds, in edges' "$(each '.edges | .covered / .covered_by_seeds')"
    row 'cJSON: queue over seeds, each context counted' "$(each '.map | .used / .used_by_seeds')"
    row 'cJSON: executions a second' "$(each '.executions_per_second | round')"
    row "Empty target, map of $(each .map.size | jq first): executions a second" "$(each '.empty | round')"
    row 'cJSON over the empty target' "$(each '.executions_per_second / .empty')"
}

measure_build() {
    local round start times=()
    for ((round = 1; round <= rounds; round++)); do
        rm -rf "$campaign"
        start=$EPOCHREALTIME
        fresh_campaign zlib
        times+=("$EPOCHREALTIME - $start")
    done
    row 'zlib: callfuzz build, s' "$(IFS=, && jq -n "[${times[*]}]")"
}

# Prints the resident KiB of a callfuzz's afl-fuzz, and of the largest harness beneath that.
sample_memory() {
    ps -e -o pid=,ppid=,rss=,comm= | awk -v root="$1" '
        { parent[$1] = $2; size[$1] = $3; name[$1] = $4 }
        END {
            for (pid in parent) {
                for (up = parent[pid]; up > 1 && up != root; up = parent[up]);
                if (up == root && name[pid] == "afl-fuzz") fuzzer = size[pid]
                else if (up == root && size[pid] > harness) harness = size[pid]
            }
            if (fuzzer && harness) print "[" fuzzer "," harness "]"
        }'
}

# memory_in PARTS: runs for PARTS times $executions, and prints the MiB of afl-fuzz and of the
# harness during the last part. The harness swings with each program and is replaced now and then,
# so each figure is the 90th percentile of the samples.
memory_in() {
    fresh_campaign cjson
    "$CALLFUZZ" fuzz "$campaign" -s 1 --afl "-E $(($1 * executions))" >>"$log" 2>&1 &
    local pid=$!
    while kill -0 "$pid" 2>/dev/null; do
        sample_memory "$pid"
        sleep 0.25
    done | jq -s ".[length - (length / $1 | ceil):] | transpose |
        map(sort | .[length * 0.9 | floor] / 1024)"
    wait "$pid" || (($? == 1))
}

measure_memory() {
    local early late i parts=('afl-fuzz and mutator' Harness)
    early=$(memory_in 1)
    late=$(memory_in 10)
    for i in 0 1; do
        row "${parts[i]}: MiB in the first $executions" "$(jq "[.[$i]]" <<<"$early")"
        row "${parts[i]}: MiB in the tenth $executions" "$(jq "[.[$i]]" <<<"$late")"
        row "${parts[i]}: late over early" "$(jq -n "[${late}[$i] / ${early}[$i]]")"
    done
}

while getopts r:V:E:c: flag; do
    [[ ${OPTARG:-} =~ ^[0-9]+$ ]] || usage
    case $flag in
    r) rounds=$OPTARG ;;
    V) seconds=$OPTARG ;;
    E) executions=$OPTARG ;;
    c) cpu=$OPTARG ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 1 && rounds >= 1)) || usage
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- reach build memory
for part; do
    [[ $part =~ ^(reach|build|memory)$ ]] || usage
done

export LC_ALL=C
shopt -s inherit_errexit
runs=$work/spine campaign=$work/spine/campaign log=$work/spine/log
"$HERE/targets.sh" "$work" build afl cjson zlib
mkdir -p "$runs"
taskset -c -p "$cpu" $$ >"$log"
trap '(($? == 0)) || echo "$0: a step failed; see $log" >&2' EXIT

print_heading
for part; do
    case $part in
    reach) measure_reach ;;
    build) measure_build ;;
    memory) measure_memory ;;
    esac
done
