#!/usr/bin/env bash
# Plants a bug by a one-line commit in each of five libraries, and gives a pull request's job 60 s to
# find it. That job runs in a clone elsewhere, from a cached campaign whose findings are all known.
#
#   changed.sh WORK [PACKAGE]...
set -euo pipefail
export LC_ALL=C

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=debian.sh
source "$HERE/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}

# A file, and a command for sed.
declare -rA EDITS=(
    [libinih]='ini.c|s/strncpy0(section, start + 1, sizeof(section))/strncpy0(section, start + 1, max_line)/'
    [libcsv]='libcsv.c|s/CSV_APPEND_NULL) ? p->entry_size - 1 :/CSV_APPEND_NULL) ? p->entry_size :/'
    [unibilium]='unibilium.c|s/DEL_FAIL_IF(n < strslen \* 2u,/DEL_FAIL_IF(n < strslen,/'
    [md4c]='src/md4c.c|s/n_marks >= ctx->alloc_marks/n_marks > ctx->alloc_marks - !ctx->marks/'
    [libdeflate]='lib/decompress_template.h|s/SAFETY_CHECK(len <= in_end - in_next)/SAFETY_CHECK(len <= in_end - in_next + 4)/'
)

commit() {
    git -C "$1" add -A
    git -C "$1" -c user.name=bench -c user.email=bench@example.com commit -qm change
}

fuzz() {
    offline "$CALLFUZZ" fuzz -V 60 -s 1 --json "$@" || (($? == 1))
}

measure() {
    local dir=$work/changed/$1 file=${EDITS[$1]%%|*}
    rm -rf "$dir"
    mkdir -p "$dir"
    cp -r "$(source_tree "$1")" "$dir/tree"
    find "$dir/tree" -name .gitignore -exec truncate -s 0 {} +
    git init -q "$dir/tree" && commit "$dir/tree"
    fuzz -o "$dir/nightly" --project "$dir/tree" 2>"$dir/nightly.log" | jq -r '.findings[].id // empty' >"$dir/known"
    git clone -q "$dir/tree" "$dir/job/clone"
    rm -rf "$dir/nightly/project"
    mv "$dir/nightly" "$dir/job/cache"
    sed -i "${EDITS[$1]#*|}" "$dir/job/clone/$file"
    commit "$dir/job/clone"
    fuzz -o "$dir/job/cache" --project "$dir/job/clone" --changed HEAD~ --known "$dir/known" 2>"$dir/job.log" |
        jq -r --arg name "$1" '.findings | map(select(.verdict == "bug"))
            | "| \($name) | \(map(select(.known)) | length) | \(map(select(.known | not).id) | join(", ")) |"'
}

(($# >= 1)) || die "usage: $0 WORK [PACKAGE]..."
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- "${!EDITS[@]}"
echo '| Package | Known bugs | New bugs |'
echo '|---|--:|---|'
for package; do
    measure "$package"
done
