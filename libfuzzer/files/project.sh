#!/usr/bin/env bash
# OSS-Fuzz and ClusterFuzzLite run this in the library's source. It builds the library as
# `callfuzz fuzz --project` does, but as static archives, and then the target. If your build
# differs, put your own commands in place of all but the last.
set -euo pipefail

bundle=$SRC/callfuzz-bundle home=$WORK/callfuzz system=sources
mapfile -t configure <"$bundle/gen/configure"
mapfile -t libraries <"$bundle/gen/libraries"
[[ ! -e Makefile ]] || system='make'
[[ ! -e configure && ! -e configure.ac ]] || system=autotools
[[ ! -e meson.build ]] || system=meson
[[ ! -e CMakeLists.txt ]] || system=cmake
[[ ! -s $bundle/gen/system ]] || system=$(<"$bundle/gen/system")

rm -rf "$home" && mkdir -p "$home" && cp -a . "$home/tree"
# shellcheck disable=SC2086 # They are several words.
printf '%s\0' $CXXFLAGS -Qunused-arguments {"-ffile-prefix-map=$home",-ffile-prefix-map=..}"/tree=$PWD" >"$home/flags"
printf '%s\0' -Qunused-arguments >"$home/probe-flags"
for step in configure compile install; do
    env -u CFLAGS -u CXXFLAGS CALLFUZZ_BUILD_CC="$CC" CALLFUZZ_BUILD_FLAGS="$home/flags" CALLFUZZ_BUILD_KIND=static \
        "$bundle/source/project/tools/step.sh" "$home" "$home/log" "$system" "$step" "${configure[@]}" ||
        { cat "$home/log" && false; }
done

mapfile -t includes < <(find "$home/install" -type d -regex '.*/include\(/[^/]*\)?' -printf '-iquote%p\n-idirafter%p\n')
mapfile -t archives < <(find "$home/install" -type f -name '*.a')
"$bundle/build.sh" "${includes[@]}" "${archives[@]}" "${libraries[@]}"
