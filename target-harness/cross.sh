#!/bin/sh
# usage: cross.sh COMPILER FOLDER
# Compiles the harness for another architecture, from the sources beside this script, into the
# objects that `callfuzz build` links. `make` writes the file `flags`, with the ones that it uses.
set -eu
compiler=$1 folder=$2
cd "${0%/*}/source"
# shellcheck disable=SC2046 # Each word is an argument.
"$compiler" $(cat flags) -r -nostdlib -o "$folder/harness-traced.o"
objcopy=$("$compiler" -print-prog-name=objcopy)
"$objcopy" --localize-hidden "$folder/harness-traced.o"
"$objcopy" --globalize-symbol=callfuzz_callback --globalize-symbol=callfuzz_extras \
    "$folder/harness-traced.o"
for side in begin end; do
    "$compiler" -DMARKER_SIDE="\"$side\"" -c target-harness/markers.c -o "$folder/data-$side.o"
done
