#!/usr/bin/env bash
# Makes a Debian package of a finished build. Run it from the repository's root; it needs no root.
#
#   deb.sh BUILD FOLDER
set -euo pipefail
shopt -s inherit_errexit
umask 022

readonly build=$1 folder=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly maintainer="${DEBFULLNAME:-The callfuzz project} <${DEBEMAIL:-callfuzz@example.org}>"
readonly tree=$work/debian/callfuzz

print_changelog() {
    cat <<END
callfuzz ($version) unstable; urgency=medium

  * CHANGELOG.md, beside this file, has the changes and the steps to upgrade.

 -- $maintainer  $(date -Ru -d "@${SOURCE_DATE_EPOCH:-$(date -r CHANGELOG.md +%s)}")
END
}

# The objects keep their debug information, by which triage tells callfuzz's frames from a library's.
fill_tree() {
    DESTDIR=$tree PREFIX=/usr packaging/install.sh install "$build" >/dev/null
    ln -sf copyright "$tree/usr/share/doc/callfuzz/LICENSE" # That has it, and README.md links here.
    gzip -9n "$tree/usr/share/man/man1/callfuzz.1"
    print_changelog | gzip -9n >"$tree/usr/share/doc/callfuzz/changelog.gz"
    mapfile -t linked < <(find "$tree" -path '*/usr/bin/callfuzz' -o -name confine -o -name '*.so')
    strip --strip-unneeded "${linked[@]}"
    find "$tree" -name '*.so' -exec chmod 644 {} +
    install -D -m 644 /dev/stdin "$tree/usr/share/lintian/overrides/callfuzz" <<END
# e9patch copies this into another binary, so it can need no library.
callfuzz: shared-library-lacks-prerequisites [usr/lib/callfuzz/e9-probes]
END
    mkdir "$tree/DEBIAN"
}

# dpkg-shlibdeps insists on a source package around it. It would warn of QEMU's own functions, which
# the plugin gets when it is loaded.
libraries() (
    cd "$work"
    touch debian/control
    dpkg-shlibdeps -O --warnings=0 "${linked[@]}" | sed -n 's/^shlibs:Depends=//p'
)

print_control() {
    local libraries tools
    libraries=$(libraries)
    # Older systems have no packages of their own for the compilers' runtimes.
    tools=$(scripts/packages.sh list run | while read -r name; do
        [[ $name == libclang-rt* && -z $(apt-cache policy "$name") ]] || echo "$name"
    done | xargs)
    cat <<END
Package: callfuzz
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f 1)
Depends: $libraries, ${tools// /, }, gcc | c-compiler, binutils, libc6-dev | libc-dev
Recommends: llvm, g++, bubblewrap, qemu-user
Suggests: bash-completion, git, make, libjansson-dev, libxxhash-dev, gcc-aarch64-linux-gnu, libc6-dev-arm64-cross
Section: devel
Priority: optional
Description: fuzzer for C libraries that needs no fuzz driver
 callfuzz finds bugs in a C or C++ library from its header and its binary.
 Under AFL++ it writes small programs of API calls, learns what each function
 demands of its caller, and turns what still crashes into a short reproducer.
END
}

version=$("$build/callfuzz" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
package=$folder/callfuzz_${version}_$architecture.deb

fill_tree
print_control >"$tree/DEBIAN/control"
(cd "$tree" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
mkdir -p -- "$folder"
dpkg-deb --root-owner-group -Zxz -z1 --build "$tree" "$package" >/dev/null
echo "Made $package"
