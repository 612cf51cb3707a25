#!/usr/bin/env bash
# Fuzzes each of the core libraries on one core, with no rules written for it, and prints the table
# of results in Markdown. A library that has a result for the same settings is not fuzzed again, so
# an interrupted run goes on from where it was.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=runs.sh
source "$HERE/runs.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
seconds=300 seed=1 jobs=2 variant=afl no_rules='' no_relations='' stage='' again=''
without='' tests='' label=''

usage() {
    cat >&2 <<END
usage: $0 [OPTION]... WORK [NAME]...
  -V SECONDS      length of a campaign, the pilot included (default $seconds)
  -s SEED         the random seed (default $seed)
  -j JOBS         campaigns at once, each on a core of its own (default $jobs)
  --build VARIANT  which build to fuzz, by its name in targets.sh (default $variant)
  --no-rules      learn no rules within a call
  --no-relations  learn no relations between calls
  --cmplog-stage  add AFL++'s CmpLog stage on a cmplog build
  --without LIST  switch off these techniques, as CALLFUZZ_WITHOUT does
  --tests         record the library's own tests first; of that, only the pilot counts as time
  --label WORD    keep the results apart under this word, as for another build of callfuzz
  --again         replace earlier results for these settings
WORK is a folder for the libraries, and for the campaigns, which are kept in WORK/core.
NAME is any of those in libraries.sh (default: $("$HERE/targets.sh" . names | xargs))
END
    exit 2
}

die() {
    echo "$0: $*" >&2
    exit 2
}

# The programs and faults of a campaign's last minute, as JSON; null if the mutator noted none.
last_minute() {
    local file=$1/out/default/callfuzz_outcomes
    [[ -e $file ]] || file=/dev/null
    jq -Rn '[inputs | select(test("^[0-9.]+,[0-9]+,[0-9]+$")) | split(",") | map(tonumber)]
        | last as $final
        | if $final then
              (map(select(.[0] <= $final[0] - 60)) | last // [0, 0, 0]) as $first
              | {programs: ($final[1] - $first[1]), faults: ($final[2] - $first[2])}
          else null end' "$file"
}

# measure NAME: one campaign from nothing, whose result is the last thing to be written.
measure() {
    local name=$1 campaign=$runs/$1 options data start left=$seconds
    mapfile -t options < <("$HERE/targets.sh" "$work" options "$variant" "$name")
    data=$("$HERE/targets.sh" "$work" samples "$name")
    rm -rf "$campaign"
    "$CALLFUZZ" build -o "$campaign" "${options[@]}"
    if [[ -n $tests ]]; then
        offline "$CALLFUZZ" record "$campaign" -- "$HERE/tests.sh" "$work" run "$name"
        left=$((seconds - $(jq '.seconds | ceil' "$campaign/pilot.json")))
    fi
    start=$SECONDS
    offline "$CALLFUZZ" fuzz "$campaign" -V "$left" -s "$seed" ${data:+--data "$data"} \
        ${stage:+--afl '-c 0 -l 1'} || (($? == 1))
    ((SECONDS - start >= left - 2)) || die "the campaign ended before its time"
    {
        offline "$CALLFUZZ" status "$campaign" --json
        "$CALLFUZZ" rules "$campaign" --json
        offline "$CALLFUZZ" cov "$campaign" -l "$("$HERE/targets.sh" "$work" library cov "$name")" --json
        last_minute "$campaign"
        if [[ -e $campaign/pilot.json ]]; then cat "$campaign/pilot.json"; fi
    } | jq -s --arg name "$name" '{name: $name, status: .[0], cov: .[2], last_minute: .[3], pilot: .[4],
        rules: (.[1] | unique_by(.text) | group_by(.source) | map({(.[0].source): length}) | add)}' \
        >"$runs/.$name.json"
    mv "$runs/.$name.json" "$runs/$name.json"
}

measure_once() {
    [[ ! -e $runs/$1.json ]] || return 0
    echo "fuzzing $1 for $seconds s on core $2" >&2
    measure "$1" >"$runs/$1.log" 2>&1
}

print_table() {
    echo "$seconds s on one core of $(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)," \
        "the $variant build, seed $seed${no_rules:+, learning no rules}${no_relations:+, learning no relations}."
    echo
    jq -rs -L "$HERE" -f "$HERE/core.jq" "$@"
}

while [[ ${1:-} == -* ]]; do
    if [[ $1 == -[Vsj] ]]; then
        [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || usage
    fi
    case $1 in
    -V) seconds=$2 && shift ;;
    -s) seed=$2 && shift ;;
    -j) jobs=$2 && shift ;;
    --build) variant=${2:-} && shift ;;
    --no-rules) no_rules=1 ;;
    --no-relations) no_relations=1 ;;
    --cmplog-stage) stage=1 ;;
    --without) without=${2:-} && shift ;;
    --tests) tests=1 ;;
    --label) label=${2:-} && shift ;;
    --again) again=1 ;;
    *) usage ;;
    esac
    shift
done
(($# >= 1)) || usage
[[ $label =~ ^[[:alnum:]._-]*$ ]] || die "a label has only letters, digits and . _ -"
work=$(realpath -m "$1") names=("${@:2}")
((${#names[@]} > 0)) || mapfile -t names < <("$HERE/targets.sh" "$work" names)
for name in "${names[@]}"; do
    "$HERE/targets.sh" "$work" header "$name" >/dev/null
done
[[ -x $CALLFUZZ ]] || die "there is no $CALLFUZZ; run make first"

unset CALLFUZZ_NO_RULES CALLFUZZ_NO_RELATIONS
[[ -z $no_rules ]] || export CALLFUZZ_NO_RULES=1
[[ -z $no_relations ]] || export CALLFUZZ_NO_RELATIONS=1
export CALLFUZZ_WITHOUT=$without
runs=$work/core/${seconds}s-seed$seed-$variant${no_rules:+-no-rules}${no_relations:+-no-relations}${stage:+-stage}
runs+=${without:+-without-$without}${tests:+-tests}${label:+-$label}
mkdir -p "$runs"
for name in $(printf '%s\n' "${names[@]}" | sort -u); do
    exec {lock}>"$runs/.$name.lock"
    flock -n "$lock" || die "another run is at work on $name in $runs"
done
for name in "${names[@]}"; do
    [[ -z $again ]] || rm -f "$runs/$name.json"
done

"$HERE/targets.sh" "$work" build "$variant" "${names[@]}"
"$HERE/targets.sh" "$work" build cov "${names[@]}"
for name in "${names[@]}"; do
    [[ -z $tests ]] || "$HERE/tests.sh" "$work" build "$name"
done
run_lanes "$jobs" measure_once "${names[@]}"

results=() failed=0
for name in "${names[@]}"; do
    if [[ -e $runs/$name.json ]]; then
        results+=("$runs/$name.json")
    else
        echo "$0: $name has no result; see $runs/$name.log" >&2
        failed=2
    fi
done
((${#results[@]} == 0)) || print_table "${results[@]}"
((failed == 0)) || exit "$failed"
