#!/usr/bin/env bash
# Runs the bundle of each core library under plain libFuzzer with AddressSanitizer. A bundle has only
# what the pilot has learned, and is started again after each crash until the time is over.
#
#   bundles.sh WORK [NAME]...
set -euo pipefail
shopt -s nullglob
export LC_ALL=C

HERE=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz} SECONDS_EACH=${SECONDS_EACH:-300}

targets() {
    "$HERE/targets.sh" "$work" "$@"
}

make_target() {
    local options folder
    mapfile -t options < <(targets options cmplog "$1")
    folder=$(dirname "$(targets header "$1")")
    "$CALLFUZZ" build -o "$dir/campaign" "${options[@]}"
    offline "$CALLFUZZ" bundle "$dir/campaign" -o "$dir/bundle"
    ln -s "$(targets library libfuzzer "$1")" "$dir/library.a"
    OUT=$dir/built "$dir/bundle/build.sh" "-I$folder" "$dir/library.a" "${links[@]}" &&
        mv "$dir/built" "$dir/out"
}

target() {
    bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc \
        --bind "$dir/run" "$dir/run" --chdir "$dir/run" "$dir/out/callfuzz_fuzzer" "$@"
}

# What OSS-Fuzz asks of a build: it has been moved, runs without seeds, and has the sanitizer in it.
check_build() {
    target -runs=4 -seed=1337 -rss_limit_mb=2560 -timeout=25 &&
        grep -q LLVMFuzzerTestOneInput "$dir/out/callfuzz_fuzzer" &&
        (($(objdump -d "$dir/out/callfuzz_fuzzer" | grep -cE 'call.*<__asan') >= 1000))
}

measure() {
    local dir=$work/bundles/$1 check=passes end crashes
    describe "$1"
    for variant in cmplog cov libfuzzer; do
        targets build $variant "$1"
    done
    rm -rf "$dir"
    mkdir -p "$dir/run/corpus"
    logged "bundle-$1" make_target "$1"
    check_build &>"$dir/check.log" || check=fails
    end=$((SECONDS + SECONDS_EACH))
    while ((SECONDS < end)); do
        target -max_total_time=$((end - SECONDS)) corpus &>>"$dir/log" || true
    done
    cp -r "$dir/run/corpus/." "$dir/campaign/seeds"
    crashes=("$dir"/run/crash-*)
    offline "$CALLFUZZ" cov "$dir/campaign" -l "$(targets library cov "$1")" --json |
        jq -r --arg start "| $1 | $check |" --arg end "${#crashes[@]} | $(grep '^SUMMARY' "$dir/log" |
            awk '{ print $3, $NF }' | sort -u | wc -l) |" \
            '"\($start) \(.branches | 1000 * .covered / .total | round / 10)% | \($ARGS.named["end"])"'
}

(($# >= 1)) || die "usage: $0 WORK [NAME]..."
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- "${CORE[@]}"
echo '| Library | Build check | Branches | Crashes | Distinct |'
echo '|---|---|--:|--:|--:|'
for name; do
    measure "$name"
done
