#!/usr/bin/env bash
# The benchmark libraries: gets each as a pinned Debian source package, unpacks the upstream release
# without Debian's patches, and builds it as a shared library. Finished steps are not repeated.
set -euo pipefail

# shellcheck source=libraries.sh
source "$(dirname "$0")/libraries.sh"
# shellcheck source=debian.sh
source "$(dirname "$0")/debian.sh"
readonly NAMES=("${CORE[@]}" "${OTHERS[@]}" "${UNTUNED[@]}" "${CXX_PARSERS[@]}")
readonly VARIANTS=(afl cmplog asan cov plain O0 libfuzzer native qemu e9)

usage() {
    cat >&2 <<END
usage: $0 WORK build VARIANT [NAME...]   get and build the libraries (default: the core five)
       $0 WORK options VARIANT NAME      the options for \`callfuzz build\`, one to a line
       $0 WORK library VARIANT NAME      the path of the shared library
       $0 WORK header NAME               the path of the first header
       $0 WORK samples NAME              the path of the folder of samples, if it has any
       $0 WORK names                     those of the core five
WORK is a folder for sources and builds.
VARIANT is one of: ${VARIANTS[*]}; the last three take Debian's own binary
NAME is one of: ${NAMES[*]}
END
    exit 2
}

look_up() {
    describe "$1" || die "no library is called '$1'; choose from: ${NAMES[*]}"
}

choose_compiler() {
    case $1 in
    afl) compiler=(env AFL_QUIET=1 afl-clang-fast -O2) ;;
    cmplog) compiler=(env AFL_QUIET=1 AFL_LLVM_CMPLOG=1 afl-clang-fast -O2) ;;
    asan) compiler=(env AFL_QUIET=1 AFL_USE_ASAN=1 afl-clang-fast -O1) ;;
    cov) compiler=(clang -O1 -fprofile-instr-generate -fcoverage-mapping) ;;
    plain) compiler=(clang -O1) ;;
    O0) compiler=(clang -O0) ;;
    libfuzzer) compiler=(clang -O1 -fsanitize=address -fsanitize=fuzzer-no-link) ;;
    native | qemu | e9) compiler=() ;;
    *) die "no variant is called '$1'; choose from: ${VARIANTS[*]}" ;;
    esac
}

download_and_unpack() (
    cd "$1" && private_apt source --download-only "$package" &&
        dpkg-source -x --skip-patches ./*.dsc tree && cd tree && sh -c "$prepare"
)

get() {
    local name=$1 partial=$work/src/.$1
    [[ -d $work/src/$name ]] && return
    echo "getting $package" >&2
    update_indexes
    rm -rf "$partial"
    mkdir -p "$partial"
    logged "get-$name" download_and_unpack "$partial"
    mv "$partial/tree" "$work/src/$name"
    rm -rf "$partial"
}

compile() (
    cd "$1" && eval "files=($sources)" || exit
    # AFL++'s default pass leaves out the functions that take a std::string.
    # shellcheck disable=SC2154 # The `eval` sets `files`.
    [[ ${files[0]} == *.c ]] || export AFL_LLVM_INSTRUMENT=NATIVE
    if [[ $variant == libfuzzer ]]; then # An archive, under the library's name.
        for source in "${files[@]}"; do
            "${compiler[@]}" -g -c "${flags[@]}" "$source" -o "$2-${source//\//-}.o" || exit
        done
        ar rc "$2" "$2"-*.o && rm "$2"-*.o
        return
    fi
    "${compiler[@]}" -g -fPIC -shared "${flags[@]}" "${files[@]}" "${links[@]}" \
        -Wl,-soname,"$file" -o "$2"
)

get_samples() {
    local name=$1 partial=$work/samples/.$1
    [[ -d $work/samples/$name ]] && return
    get "$name"
    rm -rf "$partial"
    mkdir -p "$partial"
    logged "samples-$name" copy_samples "$work/src/$name" "$partial"
    mv "$partial" "$work/samples/$name"
}

unpack_binary() (
    cd "$1" && apt-get -o APT::Sandbox::User="$(id -un)" download "$binary" &&
        dpkg-deb -x ./"$binary"_*.deb "$binary" && cp "$(find "$binary" -type f -name 'lib*.so.*' | sort | head -n 1)" "$file"
)

functions_of() {
    nm -D --defined-only --without-symbol-versions "$1" | awk '$2 == "T" { print $3 }' | sort -u
}

# Debian's binary may have more functions than the build that measures its coverage.
print_binary_options() {
    printf '%s\n' -l "$work/debian/$file" --backend "$1"
    comm -23 <(functions_of "$work/debian/$file") <(functions_of "$work/cov/$file") | sed 's/^/--skip\n/'
}

build() {
    local variant=$1 name=$2
    if ((${#compiler[@]} == 0)); then
        mkdir -p "$work/debian"
        [[ -e $work/debian/$file ]] || logged "debian-$name" unpack_binary "$work/debian"
        "$0" "$work" build cov "$name"
        return
    fi
    [[ -e $work/$variant/$file ]] && return
    get "$name"
    echo "building $work/$variant/$file" >&2
    mkdir -p "$work/$variant"
    logged "$variant-$name" compile "$work/src/$name" "$work/$variant/.$file"
    mv "$work/$variant/.$file" "$work/$variant/$file"
}

(($# >= 2)) || usage
work=$(realpath -m "$1") verb=$2
shift 2
case $verb/$# in
build/0) usage ;;
build/*)
    variant=$1
    shift
    (($# > 0)) || set -- "${CORE[@]}"
    choose_compiler "$variant"
    for name; do
        look_up "$name"
        build "$variant" "$name"
    done
    ;;
options/2)
    choose_compiler "$1"
    look_up "$2"
    printf -- '-H\n%s\n' "${headers[@]/#/$work/src/$2/}"
    if ((${#compiler[@]} > 0)); then printf '%s\n' -l "$work/$1/$file"; else print_binary_options "$1"; fi
    ((${#includes[@]} == 0)) || printf '%s\n' -- "${includes[@]/#/-I$work/src/$2/}"
    ;;
library/2)
    choose_compiler "$1"
    look_up "$2"
    echo "$work/$1/$file"
    ;;
header/1)
    look_up "$1"
    echo "$work/src/$1/${headers[0]}"
    ;;
samples/1)
    look_up "$1"
    [[ -n $samples ]] || exit 0
    get_samples "$1"
    echo "$work/samples/$1"
    ;;
names/0) printf '%s\n' "${CORE[@]}" ;;
*) usage ;;
esac
