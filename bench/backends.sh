#!/usr/bin/env bash
# Compares the back ends on Debian's own binaries with the build from source: the speed on cJSON, in
# turns on one core, and the branches that each corpus covers in the source.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
readonly ROUNDS=3 SPEED_SECONDS=30 NAMES=(cjson zlib libpng lcms2 sqlite3)
seconds=300 seed=1 jobs=2 cpu=$(($(nproc) - 1))
# shellcheck source=rows.sh
source "$HERE/rows.sh"

usage() {
    cat >&2 <<END
usage: $0 [-V SECONDS] [-s SEED] [-j JOBS] [-c CPU] WORK [speed|coverage]...
  -V, -s, -j  for the coverage campaigns, as for core.sh (default $seconds, $seed and $jobs)
  -c          the core for the speed campaigns (default $cpu)
e9patch is measured when e9tool is on PATH.
END
    exit 2
}

# Prints the status of one short campaign on cJSON.
race() {
    local backend=$1 campaign=$work/backends/$1 options
    mapfile -t options < <("$HERE/targets.sh" "$work" options "$backend" cjson)
    rm -rf "$campaign"
    taskset -c "$cpu" "$CALLFUZZ" fuzz -o "$campaign" "${options[@]}" -V "$SPEED_SECONDS" -s "$2" \
        >"$campaign.log" 2>&1 || (($? == 1))
    "$CALLFUZZ" status "$campaign" --json
}

measure_speed() {
    local round backend results=$work/backends/speed.json
    local traced=(native qemu)
    ! command -v e9tool >/dev/null || traced+=(e9)
    "$HERE/targets.sh" "$work" build afl cjson
    "$HERE/targets.sh" "$work" build qemu cjson
    for ((round = 1; round <= ROUNDS; round++)); do
        for backend in afl "${traced[@]}"; do
            race "$backend" "$round"
        done | jq -s 'INDEX(.backend)'
    done >"$results"
    each() { jq -s "map($1)" "$results"; }
    row 'cJSON from source: executions a second' "$(each '.afl.executions_per_second | round')"
    for backend in "${traced[@]}"; do
        row "cJSON, $backend: over that" \
            "$(each ".[\"$backend\"].executions_per_second / .afl.executions_per_second")"
        row "cJSON, $backend: stability, %" "$(each ".[\"$backend\"].stability")"
    done
}

measure_coverage() {
    local name backend runs=$work/core/${seconds}s-seed$seed both
    for backend in afl native; do
        "$HERE/core.sh" -V "$seconds" -s "$seed" -j "$jobs" --build "$backend" "$work" "${NAMES[@]}" >&2
    done
    for name in "${NAMES[@]}"; do
        both=$(jq -s . "$runs-afl/$name.json" "$runs-native/$name.json")
        row "$name, native over source: branches" "$(jq 'map(.cov.branches.covered) | [.[1] / .[0]]' <<<"$both")"
        row "$name, native over source: programs" "$(jq 'map(.status.executions) | [.[1] / .[0]]' <<<"$both")"
    done
}

while getopts V:s:j:c: flag; do
    [[ ${OPTARG:-} =~ ^[0-9]+$ ]] || usage
    case $flag in
    V) seconds=$OPTARG ;;
    s) seed=$OPTARG ;;
    j) jobs=$OPTARG ;;
    c) cpu=$OPTARG ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 1)) || usage
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- speed coverage
for part; do
    [[ $part =~ ^(speed|coverage)$ ]] || usage
done

mkdir -p "$work/backends"
print_heading
for part; do
    case $part in
    speed) measure_speed ;;
    coverage) measure_coverage ;;
    esac
done
