#!/usr/bin/env bash
# Runs `fuzz --project`, with no other option, on Debian's source packages of small libraries.
# It works on one if it ends with coverage and a report.
#
#   projects.sh WORK [PACKAGE]...
set -euo pipefail
export LC_ALL=C

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz} SECONDS_EACH=${SECONDS_EACH:-10}
readonly PACKAGES=(gumbo-parser liblo jbig2dec libmd libdatrie libcsv libfastjson libaec libebur128
    md4c kissfft brotli libinih libspng serd liblc3 argon2 unibilium iniparser libdeflate)

measure() {
    local dir=$work/projects/$1 start=$SECONDS tree
    tree=$(source_tree "$1")
    rm -rf "$dir"
    offline "$CALLFUZZ" fuzz -o "$dir" --project "$tree" -V "$SECONDS_EACH" -s 1 --json \
        >"$dir.json" 2>"$dir.log" || true
    jq -rs --arg name "$1" --arg system "$(jq -r .system "$dir/project.json")" \
        --arg seeds "$(find "$dir/seeds" -name 'test-*' 2>/dev/null | wc -l)" --arg seconds $((SECONDS - start)) '
        first // {} | "| \($name) | \($system) | \($seeds) | " + if .coverage and .report
            then "\(.functions.reached) of \(.functions.total) | \(.coverage.branches | 100 * .covered / .total | round)%"
            else "fails | " end + " | \($seconds) |"' "$dir.json"
}

(($# >= 1)) || die "usage: $0 WORK [PACKAGE]..."
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- "${PACKAGES[@]}"
require_packages cmake meson autoconf automake libtool-bin
mkdir -p "$work/projects"
echo '| Package | Built by | Seeds from tests | Functions reached | Branches | Seconds in all |'
echo '|---|---|--:|--:|--:|--:|'
for package; do
    measure "$package"
done
