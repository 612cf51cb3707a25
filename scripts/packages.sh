#!/usr/bin/env bash
# What callfuzz needs from the system. Each need is probed for itself, not looked up by package, so
# an AFL++ or LLVM that was installed in another way counts.
#
#   packages.sh check GROUP...     names what is missing, and fails if anything is
#   packages.sh install GROUP...   on Debian and Ubuntu, installs it; elsewhere, the same as check
#   packages.sh list GROUP...      names every package of the groups, one a line
set -euo pipefail

# The system's own LLVM, unless LLVM_CONFIG=llvm-config-19 asks for the packages of another.
llvm=''
[[ ! ${LLVM_CONFIG:-} =~ llvm-config(-[0-9]+)$ ]] || llvm=${BASH_REMATCH[1]}

# Group; the package on Debian and Ubuntu, on Fedora and on Arch; the kind of probe; what it seeks.
# AFL stands for the version of the clang behind AFL++, which is not always the system's own.
readonly NEEDS="
build build-essential       gcc-c++               base-devel            header  stdio.h
build llvm$llvm             llvm-devel            llvm                  llvm    bin/llvm-config
build libclang$llvm-dev     clang-devel           clang                 llvm    include/clang-c/Index.h
build llvm$llvm-dev         llvm-devel            llvm                  llvm    include/llvm-c/Core.h
build libxxhash-dev         xxhash-devel          xxhash                header  xxhash.h
build libjansson-dev        jansson-devel         jansson               header  jansson.h
build libelf-dev            elfutils-libelf-devel libelf                header  gelf.h
build libdw-dev             elfutils-devel        libelf                header  elfutils/libdwfl.h
build zlib1g-dev            zlib-devel            zlib                  header  zlib.h
build libzydis-dev          zydis-devel           zydis                 header  Zydis/Decoder.h
run   afl++                 american-fuzzy-lop-clang afl++              command afl-fuzz
run   clang                 clang                 clang                 command clang
run   libclang-rt-dev       compiler-rt           compiler-rt           runtime clang
run   libclang-rt-AFL-dev   compiler-rt           compiler-rt           runtime afl-clang-fast
run   pkgconf               pkgconf               pkgconf               command pkg-config
test  qemu-user             qemu-user             qemu-user             command qemu-x86_64
test  gcc-aarch64-linux-gnu gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc command aarch64-linux-gnu-gcc
test  libc6-dev-arm64-cross sysroot-aarch64-glibc aarch64-linux-gnu-glibc cross stdio.h
test  libcmocka-dev         libcmocka-devel       cmocka                header  cmocka.h
test  libgtest-dev          gtest-devel           gtest                 file    /usr/include/gtest/gtest.h
test  libboost-test-dev     boost-devel           boost                 file    /usr/include/boost/test/unit_test.hpp
test  libtasn1-6-dev        libtasn1-devel        libtasn1              header  libtasn1.h
test  bats                  bats                  bats                  command bats
test  procps                procps-ng             procps-ng             command pgrep
test  bubblewrap            bubblewrap            bubblewrap            command bwrap
test  gnuplot-nox           gnuplot-minimal       gnuplot               command gnuplot
test  rsync                 rsync                 rsync                 command rsync
test  groff-base            groff-base            groff                 command groff
test  git                   git                   git                   command git
test  cmake                 cmake                 cmake                 command cmake
test  meson                 meson                 meson                 command meson
test  automake              automake              automake              command automake
test  unzip                 unzip                 unzip                 command unzip
test  jq                    jq                    jq                    command jq
lint  clang-format          clang-tools-extra     clang                 command clang-format
lint  clang-tidy            clang-tools-extra     clang                 command clang-tidy
lint  shellcheck            ShellCheck            shellcheck            command shellcheck
deb   dpkg-dev              dpkg-dev              dpkg                  command dpkg-shlibdeps
"

# debian, fedora, arch or other.
find_family() {
    local family names
    names=" $(sed -n 's/^ID\(_LIKE\)\?=//p' "${OS_RELEASE:-/etc/os-release}" 2>/dev/null | xargs) "
    for family in debian fedora arch other; do
        [[ $names != *" $family "* ]] || break
    done
    echo "$family"
}

is_present() {
    local llvm_config=${LLVM_CONFIG:-llvm-config}
    # shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words.
    case $1 in
    command) command -v "$2" ;;
    header) ${CC:-cc} ${CPPFLAGS:-} -E -x c - <<<"#if !__has_include(<$2>)"$'\n#error\n#endif' ;;
    cross) CC=aarch64-linux-gnu-gcc CPPFLAGS='' is_present header "$2" ;;
    file) [[ -e $2 ]] ;;
    llvm) "$llvm_config" --prefix && [[ -e $("$llvm_config" --prefix)/$2 ]] ;;
    # It comes with the compiler on some systems, so it is only missed once that is there.
    runtime) ! command -v "$2" || compgen -G "$(AFL_QUIET=1 "$2" -print-resource-dir)/lib/*/libclang_rt.asan*.a" ;;
    esac
}

# Prints the package, the probe and its subject for each need of the groups.
needs_of() {
    local group package fedora arch probe
    while read -r group package fedora arch probe; do
        [[ -n $group && " $* " == *" $group "* ]] || continue
        [[ $family != fedora ]] || package=$fedora
        [[ $family != arch ]] || package=$arch
        [[ $package != *AFL* ]] || package=${package/AFL/$(AFL_QUIET=1 afl-clang-fast -dumpversion 2>/dev/null |
            cut -d . -f 1 || true)}
        echo "$package $probe"
    done <<<"$NEEDS"
}

missing_packages() {
    local package probe subject
    while read -r package probe subject; do
        is_present "$probe" "$subject" &>/dev/null || echo "$package"
    done < <(needs_of "$@") | awk '!seen[$0]++' | xargs
}

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || return 0
        as_root=(sudo)
    fi
    echo "Installing the packages that are missing${as_root:+, through sudo}: $*"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
        -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, though the packages may well come from another.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "$@"
}

if (($# < 2)) || [[ $1 != check && $1 != install && $1 != list ]]; then
    echo "usage: $0 check|install|list build|run|test|lint|deb..." >&2
    exit 2
fi
verb=$1 family=$(find_family)
shift
if [[ $verb == list ]]; then
    needs_of "$@" | awk '!seen[$1]++ { print $1 }'
    exit
fi
# The second round is for the compilers' runtimes.
for round in 1 2 3; do
    read -ra missing <<<"$(missing_packages "$@")"
    ((${#missing[@]} > 0)) || exit 0
    [[ $verb == install && $family == debian && $round -lt 3 ]] || break
    install_packages "${missing[@]}"
done
case $family in
debian) advice='Packages are missing. As root, run: apt-get install' ;;
fedora) advice='Packages are missing. As root, run: dnf install' ;;
arch) advice='Packages are missing. As root, run: pacman -S' ;;
*) advice="Install this system's counterparts of these Debian packages:" ;;
esac
echo "$advice ${missing[*]}" >&2
exit 1
