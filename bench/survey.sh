#!/usr/bin/env bash
# Fuzzes twenty stock Debian libraries that the other benchmarks do not use, each with nothing but its
# header and its name. Prints a row for each, and leaves its campaign in WORK/survey/NAME.
# OpenSSL, as `openssl`, is fuzzed only when it is named.
#
#   survey.sh WORK [SECONDS [NAME...]]     with 0 seconds, it only builds the campaigns
#
# Seconds is the wall time of `fuzz`, without the build. Running is the share of that from the first
# program that the mutator gave to afl-fuzz until afl-fuzz stopped, by the mutator's clock. So it
# leaves out the pilot's head start, afl-fuzz's own start, and the closing survey and triage. It
# includes the learner's experiments between programs, and Pilot is the pilot's part of it.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$here/libraries.sh"
# shellcheck source=debian.sh
source "$here/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}

# Its name, Debian's package, the header, and the linker's names for it if they differ.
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
readonly FURTHER='
openssl   libssl-dev           openssl/ssl.h       ssl crypto
'

# print_row NAME STATUS MICROSECONDS
print_row() {
    local dir=$work/survey/$1 effort=$work/survey/$1/out/default/callfuzz_effort.json
    [[ -e $effort ]] || effort=/dev/null
    offline "$CALLFUZZ" status "$dir" --json >"$dir.json" 2>>"$dir.log"
    find "$dir" -name finding.json -exec cat {} + | jq -rs --arg name "$1" --arg code "$2" \
        --argjson wall "$3e-6" --slurpfile status "$dir.json" --slurpfile effort "$effort" '
        def share: "\((. // 0) * 100 / $wall | round)%";
        $status[0].functions as $f
        | [$name, $f.total, "\($f.reached * 1000 / $f.total | round / 10)%",
            ($status[0].executions_per_second | round), (map(select(.verdict == "bug")) | length),
            ($wall | round), $code, ($effort[0].seconds | share), ($effort[0].pilot_seconds | share)]
        | "| \(join(" | ")) |"'
}

survey() {
    local name=$1 package header links dir=$work/survey/$1 status=0 flags=() link start
    read -r _ package header links < <(grep "^$name " <<<"$LIBRARIES$FURTHER") ||
        die "no library is called '$name'"
    require_packages "$package"
    for link in ${links:-$name}; do
        flags+=(-l "$link")
    done
    rm -rf "$dir"
    if ! offline "$CALLFUZZ" build -o "$dir" -H "$header" "${flags[@]}" &>"$dir.log"; then
        echo "| $name | fails: $(grep -m 1 '^callfuzz:' "$dir.log") |"
        return
    fi
    start=${EPOCHREALTIME//[^0-9]/}
    ((seconds == 0)) || offline "$CALLFUZZ" fuzz "$dir" -V "$seconds" -s 1 &>>"$dir.log" || status=$?
    print_row "$name" "$status" $((${EPOCHREALTIME//[^0-9]/} - start + 1))
}

(($# >= 1)) || die "usage: $0 WORK [SECONDS [NAME...]]"
work=$(realpath -m "$1") seconds=${2:-60}
shift $(($# < 2 ? 1 : 2))
if (($# == 0)); then
    mapfile -t names < <(awk 'NF { print $1 }' <<<"$LIBRARIES")
    set -- "${names[@]}"
fi
mkdir -p "$work/survey"
echo '| Library | Functions | Reached | Programs a second | Bugs | Seconds | Status | Running | Pilot |'
for name; do
    survey "$name"
done
