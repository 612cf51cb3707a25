#!/usr/bin/env bash
# Stands in for each compiler while a project is built, so that our flags hold whatever its build
# system makes of CC and CFLAGS. CALLFUZZ_BUILD_FLAGS names a file of them, each ended by a NUL.
set -euo pipefail

compiler=$CALLFUZZ_BUILD_CC kept=()
if [[ $0 == *++ ]]; then
    compiler+=++
    # AFL++'s own pass, up to 4.09, leaves out each function that takes a std::string.
    export AFL_LLVM_INSTRUMENT=NATIVE
fi
for word; do
    case $word in
    # The runtimes of AFL++ and the sanitizers come only with the harness.
    -Wl,--no-undefined | -Wl,-z,defs | -Wl,--no-allow-shlib-undefined) ;;
    -Werror | -s | -flto* | -ffat-lto-objects | -fuse-linker-plugin) ;;
    *) kept+=("$word") ;;
    esac
done
mapfile -d '' -t ours <"$CALLFUZZ_BUILD_FLAGS"
PATH=$CALLFUZZ_BUILD_PATH exec "$compiler" "${kept[@]}" "${ours[@]}"
