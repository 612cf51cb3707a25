#!/usr/bin/env bash
# Compares `fuzz -j 2` with plain `fuzz`: the programs that each runs in the same time, in turns,
# from copies of one learned campaign. It needs two idle cores.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
seconds=60 rounds=3
# shellcheck source=rows.sh
source "$HERE/rows.sh"

usage() {
    cat >&2 <<END
usage: $0 [-V SECONDS] [-r ROUNDS] WORK [NAME...]
  -V    the length of each campaign (default $seconds)
  -r    how many pairs of campaigns to run on each library (default $rounds)
  NAME  a library of targets.sh (default cjson and zlib)
END
    exit 2
}

# The pilot runs on one core whatever -j is, so it is done beforehand.
prepare() {
    local name=$1 learned=$work/parallel/$1 options
    "$HERE/targets.sh" "$work" build afl "$name"
    mapfile -t options < <("$HERE/targets.sh" "$work" options afl "$name")
    rm -rf "$learned"
    "$CALLFUZZ" build -o "$learned" "${options[@]}" >"$learned.log" 2>&1
    "$CALLFUZZ" learn "$learned" >>"$learned.log" 2>&1
}

# race NAME JOBS SEED: prints the status of one campaign.
race() {
    local learned=$work/parallel/$1 campaign=$work/parallel/$1-j$2
    rm -rf "$campaign"
    cp -a "$learned" "$campaign"
    "$CALLFUZZ" fuzz "$campaign" -j "$2" -V "$seconds" -s "$3" >"$campaign.log" 2>&1 || (($? == 1))
    "$CALLFUZZ" status "$campaign" --json
}

measure() {
    local name=$1 round results=$work/parallel/$1.json
    prepare "$name"
    for ((round = 1; round <= rounds; round++)); do
        # The second instance takes the next seed, so the rounds' are ten apart.
        { race "$name" 1 "${round}0" && race "$name" 2 "${round}0"; } | jq -s '{one: .[0], two: .[1]}'
    done >"$results"
    each() { jq -s "map($1)" "$results"; }
    row "$name, one instance: executions in $seconds s" "$(each .one.executions)"
    row "$name, two instances: over that" "$(each '.two.executions / .one.executions')"
    row "$name, two instances: edges over those of one" \
        "$(each '.two.edges.covered / .one.edges.covered')"
}

while getopts V:r: flag; do
    [[ ${OPTARG:-} =~ ^[1-9][0-9]*$ ]] || usage
    case $flag in
    V) seconds=$OPTARG ;;
    r) rounds=$OPTARG ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 1)) || usage
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- cjson zlib

mkdir -p "$work/parallel"
print_heading
for name; do
    measure "$name"
done
