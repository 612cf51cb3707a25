#!/usr/bin/env bash
# Scores triage on labelled programs, for precision and recall together. Each program is judged
# alone, in a copy of a campaign of 20 s.
#
#   verdicts.sh WORK [FOLDER]
#
# FOLDER is bench/verdicts unless given. FOLDER/LIBRARY/options holds Debian's package and then the
# options that build the campaign. The programs are in real/ and false/ beside it, and each starts
# with the reason for its label. A program of a bug that is not yet public belongs in a FOLDER
# outside the project. Campaigns that WORK already has are used again.
set -euo pipefail
shopt -s nullglob

here=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$here/libraries.sh"
# shellcheck source=debian.sh
source "$here/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}

# judge_library FOLDER: prints "LABEL VERDICT PROGRAM" for each of its programs.
judge_library() {
    local dir=$work/verdicts/${1##*/} package options program verdict
    read -r package options <"$1/options"
    require_packages "$package"
    if [[ ! -d $dir ]]; then
        # shellcheck disable=SC2086 # They are several words.
        offline "$CALLFUZZ" fuzz -o "$dir" -V 20 -s 1 $options &>"$dir.log" </dev/null ||
            [[ -e $dir/pilot.json ]] || die "the campaign failed; see $dir.log"
        rm -rf "$dir/findings"
    fi
    for program in "$1"/{real,false}/*.txt; do
        rm -rf "$dir.copy"
        cp -a "$dir" "$dir.copy"
        verdict=$(offline "$CALLFUZZ" triage "$dir.copy" "$program" --json 2>>"$dir.log" |
            jq -r '.[0].verdict // empty') || true
        echo "$(basename "${program%/*}") ${verdict:-none} ${program#"$corpus"/}"
    done
}

(($# == 1 || $# == 2)) || die "usage: $0 WORK [FOLDER]"
work=$(realpath -m "$1") corpus=$(realpath "${2:-$here/verdicts}")
mkdir -p "$work/verdicts"
for options in "$corpus"/*/options; do
    judge_library "${options%/*}"
done | tee "$work/verdicts/judged"
echo
jq -Rrn '[inputs | split(" ")] as $rows
    | ["bug", "unconfirmed", "hardening", "misuse", "none"] as $verdicts
    | def count($mark; $verdict): $rows | map(select(.[0] == $mark and .[1] == $verdict)) | length;
    "| Label | \($verdicts | join(" | ")) |", "|---|--:|--:|--:|--:|--:|",
    (("real", "false") as $l | "| \($l) | \($verdicts | map(count($l; .)) | join(" | ")) |")
' "$work/verdicts/judged"
