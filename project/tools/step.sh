#!/usr/bin/env bash
# One step of one build of a project. FOLDER has a copy of its source in tree/, and gets build/ and
# install/. The compiler and its flags are in the variables that compiler.sh reads.
# CALLFUZZ_BUILD_KIND=static asks for archives.
#
#   step.sh FOLDER LOG SYSTEM STEP [CONFIGURE FLAG]...
#
# SYSTEM is cmake, meson, autotools, make or sources. STEP is configure, compile, install, prepare
# (the tests) or test.
# shellcheck disable=SC2317 # The steps are called by their names.
set -euo pipefail
shopt -s nullglob
exec >"$2" 2>&1 </dev/null

tools=$(dirname "$(realpath "$0")")
home=$1 system=$3 step=$4 jobs=$(nproc)
tree=$home/tree build=$home/build prefix=$home/install stage=$home/stage
shift 4
kind=${CALLFUZZ_BUILD_KIND:-shared} is_shared=ON only_static=()
[[ $kind == shared ]] || is_shared=OFF only_static=(--disable-shared --enable-static)

# What a tree holds besides its library, for `find`.
readonly ASIDE='.*/(\..*|(unit)?test(s|ing|suite)?|examples?|samples?|demos?|fuzz.*|bench.*|docs?|contrib|tools?|CMakeFiles)'
readonly NOT_LIBRARY='.*/([^/]*[-_])?(tests?|example|demo|fuzz(er)?|bench(mark)?|win(32|dows))([-_][^/]*)?\.[ch]'

# own_files FOLDER GLOB
own_files() {
    (cd "$1" && find . -regextype egrep -type d -iregex "$ASIDE" -prune \
        -o -type f -name "$2" ! -iregex "$NOT_LIBRARY" -printf '%P\0' | sort -z)
}

# cmake_tests ON|OFF: a flag for each of the project's options that adds tests.
cmake_tests() {
    grep -ioP '^(?!CMAKE_|.*(NO_|DISABLE|SKIP|WITHOUT|COVERAGE|FUZZ))\w*(?<![A-Z])TEST\w*(?=:BOOL=)' \
        "$build/CMakeCache.txt" | sed "s/.*/-D&=$1/"
}

# Tests often need more than the library does, so they are left for later.
cmake_configure() {
    local off
    cmake -S . -B "$build" -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
        -DBUILD_SHARED_LIBS=$is_shared -DBUILD_TESTING:BOOL=OFF "$@" >"$home/tmp/first.log" 2>&1 || true
    mapfile -t off < <(cmake_tests OFF)
    cmake -S . -B "$build" "${off[@]}" "$@"
}
cmake_compile() { cmake --build "$build" --parallel "$jobs"; }
cmake_install() { DESTDIR=$stage cmake --install "$build"; }
cmake_prepare() {
    local on
    mapfile -t on < <(cmake_tests ON)
    cmake -S . -B "$build" "${on[@]}" "$@"
    MAKEFLAGS=k cmake_compile
}

# The first seconds of many tests teach more than the whole of a few.
cmake_test() {
    local count
    cd "$build"
    count=$(ctest --show-only | sed -n 's/^Total Tests: //p')
    ctest --parallel "$jobs" --timeout $((2 + 50 * jobs / (${count:-0} + 1)))
}

meson_configure() {
    meson setup --prefix "$prefix" --libdir lib --buildtype plain \
        --default-library "$kind" "$@" "$build" .
}
meson_compile() { ninja -C "$build"; }
meson_install() { DESTDIR=$stage meson install -C "$build" --no-rebuild; }
meson_prepare() {
    local name
    for name in tests test build_tests; do
        meson configure "-D$name=true" "$build" || meson configure "-D$name=enabled" "$build" || true
    done
    ninja -C "$build" -k 0
}
meson_test() { meson test -C "$build"; }

autotools_configure() {
    if [[ ! -e configure && -e autogen.sh ]]; then
        NOCONFIGURE=1 bash autogen.sh || true
    fi
    [[ -e configure ]] || autoreconf --install
    chmod +x configure
    ./configure --prefix="$prefix" "${only_static[@]}" "$@"
}

# A checkout has the times of its files in any order, which must not call for one version of automake.
automake() {
    if [[ -n $(command -v "$(sed -n 's/^ACLOCAL = .*missing.* //p' Makefile)") ]]; then
        make "$@"
    else
        make ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=: "$@"
    fi
}
autotools_compile() { automake -j "$jobs" || automake; }
autotools_install() { automake install DESTDIR="$stage"; }
autotools_prepare() { [[ ! -e Makefile.am ]] || automake -k -j "$jobs" check TESTS= || true; }
autotools_test() { automake -k -j "$jobs" check || [[ -e Makefile.am ]] || make -k test; }

make_configure() { :; }
make_compile() { make -j "$jobs" "$@" || make "$@"; }
# Many have no such target, and what they have built is then taken from where it lies.
make_install() { make -k install DESTDIR="$stage" PREFIX="$prefix" prefix="$prefix" "$@" || true; }
make_prepare() { :; }
make_test() { make -k check "$@" || make -k test "$@"; }

sources_configure() {
    local header macro
    # A library in one header has its code behind a macro, unless a C file defines that.
    while read -r -d '' header; do
        macro=$(grep -oPm 1 '^\s*#\s*if(def| +defined)[ (]+\K\w+_IMPL(EMENTATION)?\b' "$header") || continue
        own_files . '*.c' | xargs -0 grep -qE "^\s*#\s*define\s+$macro\b" /dev/null && continue
        printf '#define %s\n#include "%s"\n' "$macro" "$header" >"$build/$macro.c"
    done < <(own_files . '*.h')
}

include_flags() {
    printf '%s\0' -I. -Iinclude -Isrc
    own_files . '*.h' | xargs -0r dirname -z | sort -zu | sed -z 's/^/-iquote/'
}

# compile_one FILE: leaves the object in build/objects, unless it is a program's.
compile_one() {
    local object=$build/objects/_${1//\//-}.o flags
    mapfile -d '' -t flags < <(include_flags)
    [[ $1 == "$build"/* || ! $object -nt $1 ]] || return 0
    cc "${flags[@]}" -c "$1" -o "$object" || grep -qE '\bmain *\(' "$1" || return
    [[ $(nm "$object" 2>/dev/null) != *' T main'* ]] || rm "$object"
}

is_included() {
    own_files . '*.[ch]' | xargs -0 grep -qF -e "\"${1##*/}\"" -e "/${1##*/}\"" /dev/null
}

sources_compile() {
    local file files=("$@") running=0 objects
    mkdir -p "$build/objects"
    while (($# == 0)) && read -r -d '' file; do
        is_included "$file" || files+=("./$file")
    done < <(own_files . '*.c')
    for file in "${files[@]}" "$build"/*.c; do
        ((running++ < jobs)) || wait -n
        compile_one "$file" &
    done
    for ((running = running < jobs ? running : jobs; running > 0; running--)); do
        wait -n
    done
    objects=("$build"/objects/*.o)
    ((${#objects[@]} > 0)) || return 0
    if [[ $kind == shared ]]; then
        cc -shared "${objects[@]}" -lm -o "$build/libproject.so"
    else
        ar rc "$build/libproject.a" "${objects[@]}"
    fi
}
sources_install() { :; }

sources_prepare() {
    local file flags
    mapfile -d '' -t flags < <(include_flags)
    mkdir -p "$build/tests"
    while read -r -d '' file; do
        cc "${flags[@]}" "$file" "$build"/libproject.s[o] -lm -o "$build/tests/${file//\//-}.test" || true
    done < <(find . -ipath '*test*' -name '*.c' -printf '%P\0')
}

sources_test() {
    local program
    for program in "$build"/tests/*.test; do
        "$program" || true
    done
}

has_installed() {
    [[ -n $(find "$prefix" -type f "$@" -print -quit) ]]
}

take_libraries() {
    local folder file
    mkdir -p "$prefix/lib"
    for folder in "$tree" "$build"; do
        while read -r -d '' file; do
            cp -- "$folder/$file" "$prefix/lib"
        done < <(own_files "$folder" '*.so' && own_files "$folder" '*.so.[0-9]*' && own_files "$folder" '*.a')
    done
}

take_headers() {
    local folder file
    for folder in "$tree" "$build"; do
        [[ ! -d $folder/include ]] || folder+=/include
        while read -r -d '' file; do
            install -D -m 644 -- "$folder/$file" "$prefix/include/$file"
        done < <(own_files "$folder" '*.h')
    done
}

# What goes outside the prefix, such as a module for Python, stays behind in the stage.
finish_install() {
    if [[ -d $stage$prefix ]]; then cp -a "$stage$prefix/." "$prefix"; else cp -a "$stage/." "$prefix"; fi
    has_installed '(' -name '*.so' -o -name '*.so.[0-9]*' -o -name '*.a' ')' || take_libraries
    has_installed -name '*.h' || take_headers
}

mkdir -p "$home/bin" "$home/tmp" "$build"
for name in cc c++ gcc g++ clang clang++; do
    ln -sf "$tools/compiler.sh" "$home/bin/$name"
done
export CALLFUZZ_BUILD_PATH=$PATH PATH=$home/bin:$PATH CC=cc CXX=c++ TMPDIR=$home/tmp \
    XDG_CACHE_HOME=$home/tmp CCACHE_DISABLE=1 AFL_QUIET=1 LLVM_PROFILE_FILE=/dev/null
unset MAKEFLAGS MFLAGS MAKELEVEL DESTDIR
cd "$tree"
if [[ $system == make ]] && grep -qsE '^CC\s*:?=\s*(/|\S*cc-)' Makefile makefile GNUmakefile; then
    set -- CC=cc "$@"
fi
case $step in
# With a sanitizer, a probe would find every function that it intercepts.
configure) export CALLFUZZ_BUILD_CC=clang CALLFUZZ_BUILD_FLAGS=$home/probe-flags ;;
# It may switch the tests on, which the next build must undo.
prepare) [[ $system != cmake ]] || rm -f "$home/configured" ;;
compile) export ASAN_OPTIONS=detect_leaks=0 ;;
install) rm -rf "$prefix" "$stage" && mkdir "$prefix" "$stage" ;;
esac
"${system}_$step" "$@"
[[ $step != install ]] || finish_install
