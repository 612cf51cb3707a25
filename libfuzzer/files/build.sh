#!/usr/bin/env bash
# Builds this bundle as the libFuzzer target $OUT/callfuzz_fuzzer.
#
#   build.sh ARGUMENT...
#
# The arguments are the library's -I and -D flags, and its static archives or objects, with any -l
# flags that those need. It honours CC, CXX, CFLAGS, CXXFLAGS and LIB_FUZZING_ENGINE, and needs
# Jansson's static library and xxHash's header (on Debian: libjansson-dev and libxxhash-dev).
set -euo pipefail

here=$(dirname "$(realpath "$0")")
readonly NAME=callfuzz_fuzzer USUAL='-O1 -g -fsanitize=address,fuzzer-no-link'
read -ra cc <<<"${CC:-clang}"
read -ra cxx <<<"${CXX:-clang++}"
read -ra cflags <<<"${CFLAGS-$USUAL}"
read -ra cxxflags <<<"${CXXFLAGS-${cflags[*]}}"
read -ra engine <<<"${LIB_FUZZING_ENGINE:--fsanitize=fuzzer}"
out=${OUT:-.}

fail() {
    echo "$0: $1" >&2
    exit 2
}

sort_arguments() {
    while (($#)); do
        case $1 in
        -I | -D | -U | -isystem | -iquote | -include) compiling+=("$1" "${2:-}") && shift ;;
        -[IDU]* | -i* | -std=*) compiling+=("$1") ;;
        *.so | *.so.[0-9]*) fail "$1 is shared; give the library as a static archive or as objects" ;;
        *) linking+=("$1") ;;
        esac
        shift
    done
}

# compile FOLDER FLAG...: the files of source/ that standard input lists. None is instrumented.
compile() {
    local flag plain=()
    for flag in "${cflags[@]}"; do
        [[ $flag =~ ^-(f(no-)?sanitize|fprofile|fcoverage|flto|O|g|W|-coverage) ]] || plain+=("$flag")
    done
    mkdir -p "$work/$1"
    # shellcheck disable=SC2016 # The inner shell expands them.
    (cd "$here/source" && INTO=$work/$1 xargs -P "$(nproc)" -I {} bash -c \
        '"${@:2}" -c "$1" -o "$INTO/${1//\//-}.o"' - {} "${cc[@]}" "${plain[@]}" -std=c11 -D_GNU_SOURCE \
        -I. -O2 -w -fPIC -fvisibility=hidden "${@:2}")
}

# mask OBJECT PATTERN: ClusterFuzz groups crashes by their top frames, but passes over these names.
mask() {
    nm "$1" | awk -v pattern="$2" '$2 == "t" && $3 ~ pattern && !seen[$3]++ {
        print $3, "LLVMFuzzerTestOneInput_" $3 }' >"$work/names"
    objcopy --redefine-syms="$work/names" "$1"
}

# All of callfuzz becomes one object, in which no name can clash with the library's.
build_callfuzz() {
    local heap=heap flags jansson name
    jansson=$("${cc[@]}" -print-file-name=libjansson.a)
    [[ -e $jansson ]] || fail "there is no libjansson.a; install libjansson-dev"
    [[ " ${cflags[*]}" != *' -fsanitize='*address* ]] || heap=heap_asan
    read -ra flags <"$here/source/harness.flags"
    compile objects <"$here/source/host.list"
    echo "target-harness/heap/$heap.c" | cat - "$here/source/harness.list" |
        compile objects "${flags[@]}" -Dmain=guest_serve -D__asan_default_options=guest_asan_options
    (cd "$here" && "${cc[@]}" -c -x assembler - -o "$work/objects/cargo.o") <<'END'
        .section .rodata
        .globl callfuzz_cargo, callfuzz_cargo_end
        callfuzz_cargo: .incbin "cargo"
        callfuzz_cargo_end: .section .note.GNU-stack, "", %progbits
END
    ld -r "$work"/objects/*.o "$jansson" -o "$work/callfuzz.o"
    nm --defined-only --extern-only "$jansson" | awk 'NF == 3 { print $3 }' >"$work/jansson"
    objcopy --localize-hidden --localize-symbols="$work/jansson" "$work/callfuzz.o"
    objcopy --globalize-symbol=callfuzz_callback --globalize-symbol=callfuzz_extras "$work/callfuzz.o"
    mask "$work/callfuzz.o" .
    for name in $(nm "$work/callfuzz.o" | sed -n 's/.* T __wrap_//p'); do
        wraps+=("-Wl,--wrap=$name")
    done
}

compiling=() linking=() wraps=()
sort_arguments "$@"
[[ " ${cflags[*]}" != *' -fsanitize='*@(memory|thread)* ]] || fail "only the address and undefined sanitizers work"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"

# Unoptimised, every call reaches the library.
mapfile -t defines <"$here/gen/flags"
mkdir "$work/calls"
compiler=("${cc[@]}" "${cflags[@]}") ending=c
[[ ! -e $here/gen/thunks.cc ]] || compiler=("${cxx[@]}" "${cxxflags[@]}" -include "$here/gen/thunk.h") ending=cc
for file in "$here"/gen/*."$ending"; do
    "${compiler[@]}" "${defines[@]}" "${compiling[@]}" -O0 -fno-builtin -fno-lto -fno-common -w \
        -c "$file" -o "$work/calls/${file##*/}.o" ||
        fail "give the -I flags of the library's headers. If its API has changed, make the bundle again"
done
mask "$work/calls/thunks.$ending.o" '^(_ZL[0-9]+)?callfuzz_'
build_callfuzz
for side in begin end; do
    "${cc[@]}" -DMARKER_SIDE="\"$side\"" -c "$here/source/target-harness/markers.c" -o "$work/$side.o"
done

# What lies between the two markers counts as the library, and is reset after each program.
"${cxx[@]}" "${cxxflags[@]}" "$work/callfuzz.o" "$work/begin.o" "$work"/calls/*.o \
    -Wl,--start-group "${linking[@]}" -Wl,--end-group "$work/end.o" "${engine[@]}" "${wraps[@]}" \
    -Wl,-z,now -rdynamic -lm -ldl -lpthread -o "$out/$NAME"
cp -- "$here/$NAME"{.dict,.options,_seed_corpus.zip} "$out"
