#!/usr/bin/env bash
# Fuzzes twenty stock Debian libraries that the other benchmarks do not use, each with nothing but its
# header and its name. Prints a row for each, and leaves its campaign in WORK/survey/NAME.
#
#   survey.sh WORK [SECONDS [NAME...]]     with 0 seconds, it only builds the campaigns
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$here/libraries.sh"
# shellcheck source=debian.sh
source "$here/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}

# The linker's name for it, Debian's package, and the header.
readonly LIBRARIES='
expat     libexpat1-dev        expat.h
yaml      libyaml-dev          yaml.h
json-c    libjson-c-dev        json-c/json.h
cmark     libcmark-dev         cmark.h
bz2       libbz2-dev           bzlib.h
lz4       liblz4-dev           lz4.h
zstd      libzstd-dev          zstd.h
jpeg      libjpeg62-turbo-dev  jpeglib.h
webp      libwebp-dev          webp/encode.h
gif       libgif-dev           gif_lib.h
ogg       libogg-dev           ogg/ogg.h
opus      libopus-dev          opus/opus.h
sodium    libsodium-dev        sodium.h
archive   libarchive-dev       archive.h
roaring   libroaring-dev       roaring/roaring.h
gmp       libgmp-dev           gmp.h
tommath   libtommath-dev       tommath.h
gsl       libgsl-dev           gsl/gsl_linalg.h
pcre2-8   libpcre2-dev         pcre2.h
onig      libonig-dev          oniguruma.h
'

survey() {
    local name=$1 package header dir=$work/survey/$1 status=0
    read -r _ package header < <(grep "^$name " <<<"$LIBRARIES") || die "no library is called '$name'"
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q ' installed' ||
        die "as root, run: apt-get install $(awk '{ printf "%s ", $2 }' <<<"$LIBRARIES")"
    rm -rf "$dir"
    offline "$CALLFUZZ" build -o "$dir" -H "$header" -l "$name" &>"$dir.log" || status=$?
    if ((status == 0 && seconds > 0)); then
        offline "$CALLFUZZ" fuzz "$dir" -V "$seconds" -s 1 &>>"$dir.log" || status=$?
    fi
    if ((status > 1)); then
        echo "| $name | fails: $(grep -m 1 '^callfuzz:' "$dir.log") |"
        return
    fi
    offline "$CALLFUZZ" status "$dir" --json >"$dir.json"
    find "$dir" -name finding.json -exec cat {} + | jq -rs --arg name "$name" --slurpfile status "$dir.json" '
        $status[0].functions as $f
        | [$name, $f.total, "\($f.reached * 1000 / $f.total | round / 10)%",
            ($status[0].executions_per_second | round), (map(select(.verdict == "bug")) | length)]
        | "| \(join(" | ")) |"'
}

(($# >= 1)) || die "usage: $0 WORK [SECONDS [NAME...]]"
work=$(realpath -m "$1") seconds=${2:-60}
shift $(($# < 2 ? 1 : 2))
if (($# == 0)); then
    mapfile -t names < <(awk 'NF { print $1 }' <<<"$LIBRARIES")
    set -- "${names[@]}"
fi
mkdir -p "$work/survey"
echo '| Library | Functions | Reached | Programs a second | Bugs |'
for name; do
    survey "$name"
done
