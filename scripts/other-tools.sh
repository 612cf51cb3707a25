#!/usr/bin/env bash
# Runs the tests with other versions of the tools.
#
#   other-tools.sh WORK clang      conda-forge's newest clang, libclang and LLVM
#   other-tools.sh WORK gcc        conda-forge's newest gcc
#   other-tools.sh WORK RELEASE    all the tools of a release of Debian, such as trixie; as root
#
# Further arguments go to make, such as SUITES=tests/e2e/build.bats. WORK is a folder to keep them in.
set -euo pipefail

fail() {
    echo "$0: $*" >&2
    exit 2
}

(($# >= 2)) || fail "usage: $0 WORK clang|gcc|RELEASE [MAKE ARGUMENT]..."
work=$(realpath -m "$1") tools=$2 prefix=$(realpath -m "$1/$2")
shift 2
cd "$(dirname "$0")/.."
mkdir -p "$work"

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
    command -v micromamba >/dev/null || fail 'this needs micromamba on PATH'
    [[ -d $1/conda-meta ]] || micromamba create -y -q -p "$1" -c conda-forge "${@:2}"
}

# Only the compiler is theirs. The headers and libraries are the system's, as the harness's must be.
write_compiler() {
    local triplet
    triplet=$(cc -print-multiarch)
    printf '#!/bin/sh\nexec "%s" %s --sysroot=/ -idirafter /usr/include/%s -B/usr/lib/%s -L/usr/lib/%s "$@"\n' \
        "$1" "${2:-}" "$triplet" "$triplet" "$triplet" >"$prefix/cc"
    chmod +x "$prefix/cc"
}

in_release() {
    command -v debootstrap >/dev/null || fail 'as root, run: apt-get install debootstrap'
    [[ -e $prefix/etc/os-release && ! -d $prefix/debootstrap ]] ||
        debootstrap --variant=minbase --include=make "$tools" "$prefix"
    mkdir -p "$prefix/checkout"
    rsync -a --delete --exclude /build --exclude /.git ./ "$prefix/checkout"
    # The tests' own sandboxes do not work in a plain chroot.
    bwrap --die-with-parent --bind "$prefix" / --dev-bind /dev /dev --bind /proc /proc --ro-bind /sys /sys \
        --cap-add ALL --chdir /checkout make test WERROR=-Werror "$@"
}

case $tools in
clang)
    # Apart, since the packages with libclang's headers may be a version behind the compiler.
    from_conda_forge "$prefix" clangdev llvmdev
    from_conda_forge "$prefix-compiler" clang compiler-rt
    write_compiler "$prefix-compiler/bin/clang" '--no-default-config -Wno-unused-command-line-argument'
    make test WERROR=-Werror BUILD=build/clang CC="$prefix/cc" LLVM_CONFIG="$prefix/bin/llvm-config" "$@"
    ;;
gcc)
    from_conda_forge "$prefix" gcc gxx
    write_compiler "$prefix/bin/gcc"
    make test WERROR=-Werror BUILD=build/gcc CC="$prefix/cc" "$@"
    ;;
*) in_release "$@" ;;
esac
