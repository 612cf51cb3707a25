#!/usr/bin/env bash
# Counts the bugs of known/bugs.txt, which Debian's patches fix, that callfuzz and a written driver
# find in the upstream releases. Both get the same build, samples and time, and no dictionary or rules.
# A side has found a bug if one of its reproducers or inputs fails on the release, stops failing at a
# patch of that bug, and passes with all fixes. A job that has a result is not run again, so an
# interrupted run goes on from where it was.
set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C

HERE=$(realpath "$(dirname "$0")")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
# shellcheck source=runs.sh
source "$HERE/runs.sh"
# shellcheck source=known/libraries.sh
source "$HERE/known/libraries.sh"
# shellcheck source=known/builds.sh
source "$HERE/known/builds.sh"
# shellcheck source=known/credit.sh
source "$HERE/known/credit.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz} BUGS=$HERE/known/bugs.txt
seconds=600 seed=1 jobs=2 label='' only_build=''

usage() {
    cat >&2 <<END
usage: $0 [OPTION]... WORK [NAME]...
  -V SECONDS    length of each run (default $seconds)
  -s SEED       the random seed (default $seed)
  -j JOBS       runs at once, each on a core of its own (default $jobs)
  --label WORD  keep callfuzz's results apart under this word, as for another build of it
  --only-build  build each library, with no fix and with all, and its drivers, and stop
WORK is a folder for the libraries and the results, which are kept in WORK/known.
NAME is any of: ${KNOWN[*]} (default: all)
END
    exit 2
}

take_in_hand() {
    name=$1 home=$work/known/libraries/$1
    describe_known "$name"
    get
}

# folder_of NAME SIDE: its result and its log lie beside it.
folder_of() {
    local folder=$work/known/${seconds}s-seed$seed/$1-$2
    [[ $2 == driver ]] || folder+=${label:+-$label}
    echo "$folder"
}

fuzz_callfuzz() {
    local options=(-l "$home/builds/0/$file") header data=() start
    for header in "${headers[@]}"; do
        options+=(-H "$home/tree/$header")
    done
    [[ -z $samples ]] || data=(--data "$home/samples")
    "$CALLFUZZ" build -o "$run/campaign" "${options[@]}" -- "${includes[@]/#/-I$home/tree/}"
    start=$SECONDS
    offline "$CALLFUZZ" fuzz "$run/campaign" -V "$seconds" -s "$seed" "${data[@]}" || (($? <= 2))
    ((SECONDS - start >= seconds - 2)) || die "the campaign ended before its time"
    # Faults that were met in time may still wait for a verdict, as the driver's do for a replay.
    offline timeout --foreground "$seconds" "$CALLFUZZ" triage "$run/campaign" || true
}

# Several drivers share the time.
fuzz_driver() {
    local index each=$(((seconds + ${#drivers[@]} - 1) / ${#drivers[@]}))
    cp -r "$home/samples" "$run/seeds"
    [[ -n $samples ]] || printf '%064d' 0 >"$run/seeds/zeros"
    for index in "${!drivers[@]}"; do
        cp "$home/driver-$index" "$run"
        AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
            AFL_CMPLOG_ONLY_NEW=1 AFL_FAST_CAL=1 \
            ASAN_OPTIONS=$SANITIZER:abort_on_error=1:detect_leaks=0:malloc_context_size=0 \
            confined --bind "$run" "$run" afl-fuzz -i seeds -o "out-$index" -c 0 -t 1000+ \
            -s "$seed" -V "$each" -- "./driver-$index"
    done
}

# Builds each finding's reproducer by the command in its first comment.
cases_of_callfuzz() {
    local finding folder
    for finding in campaign/findings/*/finding.json; do
        folder=${finding%/*}
        if (cd "$folder" && AFL_QUIET=1 sh -ec "$(sed -n '2s|^// *||p' repro.c)" && [[ -e repro ]]) >&2; then
            echo "$(jq -r .verdict "$finding") $folder/repro"
        else
            echo "the reproducer in $folder cannot be built, and earns nothing" >&2
        fi
    done
}

# afl-fuzz sees no leak, so its queue is searched for them afterwards, in batches.
cases_of_driver() {
    local index input queue batch start
    for index in "${!drivers[@]}"; do
        for input in "out-$index"/default/{crashes,hangs}/id:*; do
            echo "crash ./driver-$index $input"
        done
        queue=("out-$index"/default/queue/id:*)
        for ((start = 0; start < ${#queue[@]}; start += 50)); do
            batch=("${queue[@]:start:50}")
            if fails "$home/builds/0/$file" "leak ./driver-$index ${batch[*]}"; then
                printf "leak ./driver-$index %s\n" "${batch[@]}"
            fi
        done
    done
}

# measure SIDE: fuzzing that has ended is kept, even if the replays were interrupted.
measure() {
    local cases
    if [[ ! -e $run/fuzzed ]]; then
        rm -rf "$run"
        mkdir "$run"
        "fuzz_$1"
        touch "$run/fuzzed"
    fi
    cd "$run"
    "cases_of_$1" >cases
    mapfile -t cases <cases
    credit "${cases[@]}" |
        jq -s --arg name "$name" --arg side "$1" '{$name, $side, credits: .}' >result.part
    mv result.part "$run.json"
}

run_job() {
    local side=${1#* }
    take_in_hand "${1% *}"
    run=$(folder_of "$name" "$side")
    [[ ! -e $run.json ]] || return 0
    echo "fuzzing $name with $side for $seconds s on core $2" >&2
    mkdir -p "${run%/*}"
    measure "$side" >>"$run.log" 2>&1
}

while [[ ${1:-} == -* ]]; do
    (($# >= 2)) || usage
    if [[ $1 == -[Vsj] ]]; then
        [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || usage
    fi
    case $1 in
    -V) seconds=$2 && shift ;;
    -s) seed=$2 && shift ;;
    -j) jobs=$2 && shift ;;
    --label) label=${2:-} && shift ;;
    --only-build) only_build=1 ;;
    *) usage ;;
    esac
    shift
done
(($# >= 1)) || usage
[[ $label =~ ^[[:alnum:]._-]*$ ]] || die "a label has only letters, digits and . _ -"
work=$(realpath -m "$1") names=()
shift
(($# > 0)) || set -- "${KNOWN[@]}"
for name; do
    describe_known "$name" || die "no library is called '$name'; choose from: ${KNOWN[*]}"
    [[ " ${names[*]} " == *" $name "* ]] || names+=("$name")
done
[[ -x $CALLFUZZ || -n $only_build ]] || die "there is no $CALLFUZZ; run make first"
require_packages bubblewrap cmake dpkg-dev jq zlib1g-dev

mkdir -p "$work/known"
exec {lock}>"$work/known/.lock"
flock -n "$lock" || die "another run is at work in $work"
queue=()
for name in "${names[@]}"; do
    take_in_hand "$name"
    library_of 0 >/dev/null
    [[ -z $only_build ]] || library_of "${#series[@]}" >/dev/null
    build_drivers
    queue+=("$name callfuzz" "$name driver")
done
[[ -z $only_build ]] || exit 0
run_lanes "$jobs" run_job "${queue[@]}"

results=() failed=0
for job in "${queue[@]}"; do
    run=$(folder_of "${job% *}" "${job#* }")
    if [[ -e $run.json ]]; then
        results+=("$run.json")
    else
        echo "$0: ${job% *} has no result for ${job#* }; see $run.log" >&2
        failed=2
    fi
done
echo "Known bugs found in $seconds s on one core, with seed $seed."
echo
jq -rs -L "$HERE" --rawfile bugs "$BUGS" -f "$HERE/known/tables.jq" "${results[@]}" </dev/null
((failed == 0)) || exit "$failed"
