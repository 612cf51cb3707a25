#!/usr/bin/env bash
# Measures the source analysis: its precision and recall on the test library whose attributes are
# known, and its time on SQLite. A rule is right only if it is a line of truth.rules, to the letter.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
# shellcheck source=rows.sh
source "$HERE/rows.sh"

# write_commands FOLDER FILE...
write_commands() {
    jq -n --arg folder "$1" '[$ARGS.positional[] | {directory: $folder, file: ., arguments: ["cc", "-c", .]}]' \
        --args "${@:2}" >"$work/source/compile_commands.json"
}

measure_accuracy() {
    local fixture campaign=$work/source/attributes counts
    fixture=$(realpath "$HERE/../tests/fixtures/attributes")
    AFL_QUIET=1 afl-clang-fast -O1 -g -fPIC -shared "$fixture"/*.c -o "$work/source/libattributes.so"
    write_commands "$fixture" attributes.c helpers.c
    rm -rf "$campaign"
    "$CALLFUZZ" build -o "$campaign" -H "$fixture/attributes.h" -l "$work/source/libattributes.so" >&2
    "$CALLFUZZ" learn "$campaign" -p "$work/source" -s 1 >&2
    counts=$("$CALLFUZZ" rules "$campaign" --json | jq --rawfile truth "$fixture/truth.rules" '
        def pairs: map(select(test("= \\$(len|size)")));
        ($truth | split("\n") | map(select(startswith("func")))) as $true
        | map(select(.source == "source").text) | unique
        | {$true, found: ., wrong: (. - $true), missed: ($true - .), pairs: ($true | pairs),
           pairs_missed: ($true - . | pairs)}')
    jq -r '"wrong: \(.wrong[])", "missed: \(.missed[])"' <<<"$counts" >&2
    counts=$(jq 'map_values(length)' <<<"$counts")
    row "Precision of $(jq .found <<<"$counts") rules, %" "$(jq '[100 - 100 * .wrong / .found]' <<<"$counts")"
    row "Recall of $(jq .pairs <<<"$counts") arrays with lengths, %" \
        "$(jq '[100 - 100 * .pairs_missed / .pairs]' <<<"$counts")"
    row "Recall of all $(jq .true <<<"$counts") attributes, %" "$(jq '[100 - 100 * .missed / .true]' <<<"$counts")"
}

measure_speed() {
    local campaign=$work/source/sqlite3 options
    "$HERE/targets.sh" "$work" build cmplog sqlite3
    mapfile -t options < <("$HERE/targets.sh" "$work" options cmplog sqlite3)
    write_commands "$work/src/sqlite3" sqlite3.c
    rm -rf "$campaign"
    "$CALLFUZZ" build -o "$campaign" "${options[@]}" >&2
    "$CALLFUZZ" learn "$campaign" -p "$work/source" -s 1 >"$campaign.log"
    row 'Seconds to analyse SQLite' "[$(sed -n 's/^Analysed .* in \([0-9.]*\) s.*/\1/p' "$campaign.log")]"
}

if (($# < 1 || $# > 2)) || [[ ! ${2:-speed} =~ ^(accuracy|speed)$ ]]; then
    echo "usage: $0 WORK [accuracy|speed]" >&2
    exit 2
fi
work=$(realpath -m "$1")
mkdir -p "$work/source"
print_heading
[[ ${2:-} == speed ]] || measure_accuracy
[[ ${2:-} == accuracy ]] || measure_speed
