#!/usr/bin/env bash
# Compares callfuzz with a written driver, and with another build of itself, on parsers that it is not
# tuned to. All get the same CmpLog build, samples and time, and no dictionary. Jobs start seed by
# seed, and one that has a result is not run again, so an interrupted run goes on from where it was.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
# shellcheck source=runs.sh
source "$HERE/runs.sh"
readonly CORES=2
seconds=300 runs=3 sides=(callfuzz driver)
declare -A programs=([callfuzz]=${CALLFUZZ:-$HERE/../build/callfuzz}) labels=()

usage() {
    cat >&2 <<END
usage: $0 [-V SECONDS] [-r RUNS] [--base OTHER_CALLFUZZ] WORK [NAME]...
  -V SECONDS   length of each run (default 300)
  -r RUNS      runs of each library, with the seeds 1 to RUNS (default 3)
  --base FILE  another build of callfuzz to compare with
WORK is a folder for the libraries and the results. Each build of callfuzz has results of its own.
NAME is any of: ${UNTUNED[*]} (the default), or in C++: ${CXX_PARSERS[*]}
END
    exit 2
}

# fingerprint PROGRAM: the same for as long as that build of callfuzz is.
fingerprint() {
    local files=("$1")
    [[ ! -d ${1%/*}/runtime ]] || files+=("${1%/*}/runtime")
    find "${files[@]}" -type f -exec sha1sum {} + | sort | sha1sum | cut -c -8
}

# result_of SEED NAME SIDE
result_of() {
    if [[ $3 == driver ]]; then
        echo "$work/drivers/${seconds}s-seed$1/$2.json"
    else
        echo "$work/core/${seconds}s-seed$1-cmplog-${labels[$3]}/$2.json"
    fi
}

run_job() {
    local seed name side result
    read -r seed name side <<<"$1"
    result=$(result_of "$seed" "$name" "$side")
    [[ ! -e $result ]] || return 0
    echo "seed $seed of $runs: $name, $side" >&2
    if [[ $side == driver ]]; then
        run_driver "$result" "$name" "$seconds" "$seed"
    else
        CALLFUZZ=${programs[$side]} "$HERE/core.sh" --build cmplog -V "$seconds" -s "$seed" -j 1 \
            --label "${labels[$side]}" "$work" "$name" >/dev/null
    fi
}

# Prints the branches of each job as JSON, and fails if one has no result.
gather() {
    local job seed name side result status=0
    for job in "${queue[@]}"; do
        read -r seed name side <<<"$job"
        result=$(result_of "$seed" "$name" "$side")
        if [[ -e $result ]]; then
            jq --arg seed "$seed" --arg name "$name" --arg side "$side" \
                '{$seed, $name, $side} + ((.cov // .).branches | {covered, total})' "$result"
        else
            echo "$0: $name has no result for $side with seed $seed; see ${result%.json}.log" >&2
            status=2
        fi
    done
    return "$status"
}

while [[ ${1:-} == -* ]]; do
    (($# >= 2)) || usage
    [[ $1 == --base || $2 =~ ^[1-9][0-9]*$ ]] || usage
    case $1 in
    -V) seconds=$2 ;;
    -r) runs=$2 ;;
    --base) programs[base]=$2 sides=(callfuzz base driver) ;;
    *) usage ;;
    esac
    shift 2
done
(($# >= 1)) || usage
work=$(realpath -m "$1") names=()
shift
(($# > 0)) || set -- "${UNTUNED[@]}"
for name; do
    [[ $name != *' '* && " ${UNTUNED[*]} ${CXX_PARSERS[*]} " == *" $name "* ]] ||
        die "no parser is called '$name'; choose from: ${UNTUNED[*]} ${CXX_PARSERS[*]}"
    [[ " ${names[*]} " == *" $name "* ]] || names+=("$name")
done
for side in "${!programs[@]}"; do
    [[ -f ${programs[$side]} && -x ${programs[$side]} ]] ||
        die "there is no program ${programs[$side]}; build it first"
    programs[$side]=$(realpath "${programs[$side]}")
    labels[$side]=$side-$(fingerprint "${programs[$side]}")
done

mkdir -p "$work"
exec {lock}>"$work/.parsers.lock"
flock -n "$lock" || die "another run is at work in $work"
# Beforehand, since two jobs on one library would get in each other's way.
"$HERE/targets.sh" "$work" build cmplog "${names[@]}"
"$HERE/targets.sh" "$work" build cov "${names[@]}"
for name in "${names[@]}"; do
    "$HERE/targets.sh" "$work" samples "$name" >/dev/null
done

queue=()
for ((seed = 1; seed <= runs; seed++)); do
    for name in "${names[@]}"; do
        queue+=("${sides[@]/#/$seed $name }")
    done
done
run_lanes "$CORES" run_job "${queue[@]}"

echo "Branches covered in $seconds s on one core: the median of the runs."
echo
gather | jq -rs -L "$HERE" --arg names "${names[*]}" --arg sides "${sides[*]}" -f "$HERE/parsers.jq"
