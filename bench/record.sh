#!/usr/bin/env bash
# Records five libraries' own tests, and prints the share of the programs cut from each that replay
# cleanly.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
# shellcheck source=rows.sh
source "$HERE/rows.sh"
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"

measure() {
    local campaign=$work/record/$1 options cut clean kept strays
    "$HERE/targets.sh" "$work" build cmplog "$1"
    "$HERE/tests.sh" "$work" build "$1"
    mapfile -t options < <("$HERE/targets.sh" "$work" options cmplog "$1")
    rm -rf "$campaign"
    "$CALLFUZZ" build -o "$campaign" "${options[@]}" >"$campaign.log" 2>&1
    offline "$CALLFUZZ" record "$campaign" -- "$HERE/tests.sh" "$work" run "$1" main >>"$campaign.log" 2>&1
    read -r cut clean < <(sed -n 's/^Recorded .* cut \([0-9]*\) .* which \([0-9]*\) .*/\1 \2/p' "$campaign.log")
    kept=$(sed -n 's/^Kept \([0-9]*\) as seeds.*/\1/p' "$campaign.log")
    strays=$(sed -n 's/^ *\([0-9]*\)  It has a handle that no recorded call gave.*/\1/p' "$campaign.log")
    row "$1: % of $cut; $kept kept, ${strays:-0} calls left out" "$(jq -n "[100 * $clean / $cut]")"
}

if (($# < 1)); then
    echo "usage: $0 WORK [NAME]...   (default: cjson zlib libpng lcms2 c-ares)" >&2
    exit 2
fi
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- cjson zlib libpng lcms2 c-ares
mkdir -p "$work/record"
print_heading
for name; do
    measure "$name"
done
