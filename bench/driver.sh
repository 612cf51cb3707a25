#!/usr/bin/env bash
# Fuzzes a library with its written drivers, for comparison: under the same afl-fuzz, on the same
# CmpLog build, and with the seeds, dictionary or samples that libraries.sh names. Several drivers
# share the time. Prints the lines and branches that they cover together, as JSON; null if there is
# no driver.
set -euo pipefail
shopt -s inherit_errexit

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"

if (($# != 4)) || [[ ! $3$4 =~ ^[0-9]+$ ]] || ! describe "$2"; then
    echo "usage: $0 WORK NAME SECONDS SEED" >&2
    exit 2
fi
work=$(realpath -m "$1") name=$2 seconds=$3 seed=$4
tree=$work/src/$name run=$work/drivers/${seconds}s-seed$seed/$name

# A driver may write files and resolve host names.
confined() {
    bwrap --unshare-net --unshare-pid --unshare-ipc --die-with-parent --ro-bind / / --dev /dev \
        --proc /proc --tmpfs /tmp --ro-bind "$work" "$work" --bind "$run" "$run" --chdir "$run" "$@"
}

# link COMPILER VARIANT OUTPUT [FLAG]...: with `source` and `words` of the driver in hand.
link() (
    local compiler=$1
    [[ $source == *.c ]] || compiler+=++
    # shellcheck disable=SC2086 # `words` holds several flags.
    cd "$tree" && AFL_QUIET=1 "$compiler" -O2 -fsanitize=fuzzer $words "${@:4}" "$source" \
        "$work/$2/$file" -Wl,-rpath,"$work/$2" "${links[@]}" -o "$3"
)

fuzz() {
    local folder=$run/$1 source words seeds dictionary
    IFS='|' read -r source words seeds dictionary <<<"${drivers[$1]}"
    mkdir -p "$folder/seeds"
    if [[ -n $data ]]; then
        cp "$data"/* "$folder/seeds"
    else
        printf '%064d' 0 >"$folder/seeds/zeros"
    fi
    [[ -z $seeds ]] || find "$tree/$seeds" -type f -size -64k -exec cp --backup=numbered -t "$folder/seeds" {} +
    AFL_LLVM_CMPLOG=1 link afl-clang-fast cmplog "$folder/fuzzer"
    link clang cov "$folder/counter" -fprofile-instr-generate
    AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
        AFL_CMPLOG_ONLY_NEW=1 AFL_FAST_CAL=1 confined afl-fuzz -i "$folder/seeds" -o "$folder/out" \
        -c 0 -t 1000+ -s "$seed" -V "$((seconds / ${#drivers[@]}))" \
        ${dictionary:+-x "$tree/$dictionary"} -- "$folder/fuzzer"
    # In batches, so that an input which crashes costs few others their counts.
    find "$folder/out/default/queue" -maxdepth 1 -type f -print0 |
        LLVM_PROFILE_FILE=$run/%m.profraw confined xargs -0 -n 100 "$folder/counter" -timeout=20 ||
        (($? == 123))
}

if ((${#drivers[@]} == 0)); then
    echo null
    exit
fi
"$HERE/targets.sh" "$work" build cmplog "$name"
"$HERE/targets.sh" "$work" build cov "$name"
data=$("$HERE/targets.sh" "$work" samples "$name")
rm -rf "$run"
for index in "${!drivers[@]}"; do
    fuzz "$index" >&2
done
version=$(clang -dumpversion | cut -d. -f1)
"llvm-profdata-$version" merge -o "$run/all.profdata" "$run"/*.profraw
"llvm-cov-$version" export -summary-only -instr-profile "$run/all.profdata" "$work/cov/$file" |
    jq '.data[0].totals | {lines, branches} | map_values({covered, total: .count})'
