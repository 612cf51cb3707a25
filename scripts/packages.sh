#!/usr/bin/env bash
# What callfuzz needs from the system. Each need is probed for itself, not looked up by package, so
# an AFL++ or LLVM that was installed in another way counts.
#
#   packages.sh check GROUP...     names what is missing, and fails if anything is
#   packages.sh install GROUP...   on Debian 12, installs it; elsewhere, the same as check
#   packages.sh list GROUP...      names every package of the groups, one a line
set -euo pipefail

# The LLVM to build with: LLVM_CONFIG=llvm-config-19 asks for the packages of 19.
llvm=14
[[ ! ${LLVM_CONFIG:-} =~ llvm-config-([0-9]+)$ ]] || llvm=${BASH_REMATCH[1]}

# group, Debian 12 package, kind of probe, what to look for
readonly NEEDS="
build build-essential     header  stdio.h
build llvm-$llvm          llvm    bin/llvm-config
build libclang-$llvm-dev  llvm    include/clang-c/Index.h
build llvm-$llvm-dev      llvm    include/llvm-c/Core.h
build libxxhash-dev       header  xxhash.h
build libjansson-dev      header  jansson.h
build libelf-dev          header  gelf.h
build libdw-dev           header  elfutils/libdwfl.h
build zlib1g-dev          header  zlib.h
build libzydis-dev        header  Zydis/Decoder.h
run   afl++               command afl-fuzz
run   clang               command clang
run   libclang-rt-14-dev  runtime asan
run   pkgconf             command pkg-config
run   qemu-user           command qemu-x86_64
test  gcc-aarch64-linux-gnu command aarch64-linux-gnu-gcc
test  libc6-dev-arm64-cross file /usr/aarch64-linux-gnu/include/stdio.h
test  libcmocka-dev       header  cmocka.h
test  libgtest-dev        file    /usr/include/gtest/gtest.h
test  libboost-test-dev   file    /usr/include/boost/test/unit_test.hpp
test  libtasn1-6-dev      header  libtasn1.h
test  bats                command bats
test  procps              command pgrep
test  bubblewrap          command bwrap
test  gnuplot-nox         command gnuplot
test  rsync               command rsync
test  groff-base          command groff
test  jq                  command jq
lint  clang-format        command clang-format
lint  clang-tidy          command clang-tidy
lint  shellcheck          command shellcheck
deb   dpkg-dev            command dpkg-shlibdeps
"

is_present() {
    local llvm_config=${LLVM_CONFIG:-$(command -v llvm-config-14 || echo llvm-config)}
    # shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words.
    case $1 in
    command) command -v "$2" ;;
    header) ${CC:-cc} ${CPPFLAGS:-} -E -x c - <<<"#if !__has_include(<$2>)"$'\n#error\n#endif' ;;
    file) [[ -e $2 ]] ;;
    llvm) "$llvm_config" --prefix && [[ -e $("$llvm_config" --prefix)/$2 ]] ;;
    runtime) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.$2*.a" ;;
    esac
}

needs_of() {
    local group need
    while read -r group need; do
        [[ -z $group || " $* " != *" $group "* ]] || echo "$need"
    done <<<"$NEEDS"
}

missing_packages() {
    local package probe subject
    while read -r package probe subject; do
        is_present "$probe" "$subject" &>/dev/null || printf '%s ' "$package"
    done < <(needs_of "$@")
}

is_debian_12() {
    grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || return 0
        as_root=(sudo)
    fi
    echo "Installing the Debian packages that are missing${as_root:+, through sudo}: $*"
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
verb=$1
shift
if [[ $verb == list ]]; then
    needs_of "$@" | cut -d ' ' -f 1
    exit
fi
read -ra missing <<<"$(missing_packages "$@")"
if ((${#missing[@]} > 0)) && [[ $verb == install ]] && is_debian_12; then
    install_packages "${missing[@]}"
    read -ra missing <<<"$(missing_packages "$@")"
fi
((${#missing[@]} > 0)) || exit 0
if is_debian_12; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
else
    echo "Install this system's counterparts of these Debian 12 packages: ${missing[*]}" >&2
fi
exit 1
