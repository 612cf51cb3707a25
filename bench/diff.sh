#!/usr/bin/env bash
# Asks whether `diff` is silent between an -O2 and an -O0 build of each core library, and whether it
# finds small edits to their behaviour. The campaigns are those of core.sh with the seed 1.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}

# Each has a library, a file, a command for sed, and what that changes.
readonly EDITS=(
    'cjson|cJSON.c|s/%1.15g/%1.16g/|A number is printed with one more digit'
    'cjson|cJSON.c|s/tolower(\(\*string.\))/\1/g|Keys are looked up with their case'
    'zlib|compress.c|s/25) + 13/25) + 14/|A bound is one byte larger'
    'zlib|deflate.c|s/(s, OS_CODE)/(s, 0)/|A gzip header names another system'
    'libpng|pngget.c|s/ppm, 127,/ppm, 128,/|Pixels per inch are slightly off'
    'libpng|png.c|s/8 && bit_depth != 16)/8)/|A depth of 16 bits is refused'
    'lcms2|src/cmspcs.c|s/1 + 0.045 /1 + 0.046 /|A weight in a colour distance is slightly off'
    'lcms2|src/cmswtpnt.c|s/T >= 4000\./T >= 3000./|Lower colour temperatures are accepted'
    'sqlite3|sqlite3.c|s/"incomplete input"/"partial input"/|An error is worded anew'
    'sqlite3|sqlite3.c|s/FUNCTION_ARG 127/FUNCTION_ARG 126/|A limit is one lower'
)

# differences FOLDER NAME: the functions that differ in an -O0 build of the source in that folder.
differences() {
    "$HERE/targets.sh" "$1" build O0 "$2"
    { offline "$CALLFUZZ" diff "$runs/$2" -l "$("$HERE/targets.sh" "$1" library O0 "$2")" --json ||
        (($? == 1)); } | jq -c 'map(.function)'
}

try_edit() {
    local name file command change edited=$work/diff/edited
    IFS='|' read -r name file command change <<<"$1"
    rm -rf "$edited"
    mkdir -p "$edited/src"
    cp -a "$work/src/$name" "$edited/src"
    sed -i "$command" "$edited/src/$name/$file"
    ! cmp -s {"$work","$edited"}"/src/$name/$file" || die "'$command' changes nothing in $file"
    differences "$edited" "$name" | jq -r --slurpfile before "$work/diff/$name.json" \
        --arg start "| $name | $change |" '. - $before[0] | "\($start) \(length) | \(first // "") |"'
}

die() {
    echo "$0: $*" >&2
    exit 2
}

[[ $# =~ ^[12]$ && ${2:-1} =~ ^[0-9]+$ ]] || die "usage: $0 WORK [SECONDS]"
work=$(realpath -m "$1") seconds=${2:-300}
runs=$work/core/${seconds}s-seed1-cmplog
"$HERE/core.sh" --build cmplog -V "$seconds" "$work" >&2
mkdir -p "$work/diff"

echo '| Library | Edit | Functions that differ | The first |'
echo '|---|---|--:|---|'
for name in "${CORE[@]}"; do
    differences "$work" "$name" >"$work/diff/$name.json"
    jq -r --arg name "$name" '"| \($name) | None | \(length) | \(first // "") |"' "$work/diff/$name.json"
done
for edit in "${EDITS[@]}"; do
    try_edit "$edit"
done
