#!/usr/bin/env bash
# Puts callfuzz under $DESTDIR$PREFIX, or takes it away. Run it from the repository's root.
#
#   install.sh install BUILD
#   install.sh uninstall
set -euo pipefail

readonly root=${DESTDIR:-}${PREFIX%/}
readonly program=$root/bin/callfuzz
readonly runtime=$root/lib/callfuzz # The program looks for it here, from its own path.
readonly docs=$root/share/doc/callfuzz
readonly manual=$root/share/man/man1/callfuzz.1
readonly completion=$root/share/bash-completion/completions/callfuzz

fail() {
    echo "$1" >&2
    exit 2
}

# put FILE_OR_FOLDER PATH: for everyone to read, whatever umask it was built under.
put() {
    mkdir -p -- "${2%/*}"
    cp -RT -- "$1" "$2"
    chmod -R u=rwX,go=rX -- "$2"
}

# Folders that other programs share, such as bin/, stay.
remove_all() {
    # With PREFIX=$HOME, a folder of that name could well be a checkout.
    [[ ! -d $runtime || -e $runtime/thunk.h ]] ||
        fail "$runtime is not callfuzz's runtime; move it away, or choose another PREFIX"
    rm -rf -- "$runtime" "$docs"
    rm -f -- "$program" "$manual" "$completion"
}

install_all() {
    local build=$1 file
    umask 022
    remove_all # So that nothing of an older version is left.
    put "$build/runtime/thunk.h" "$runtime/thunk.h" # First, so that half an install can be removed.
    put "$build/runtime" "$runtime"
    put docs "$docs/docs"
    for file in README.md CHANGELOG.md DEVELOPERS.md LICENSE; do
        put "$file" "$docs/$file"
    done
    for file in examples/query.[ch]; do # For docs/guide/first-campaign.md.
        put "$file" "$docs/$file"
    done
    put packaging/copyright "$docs/copyright"
    put "$build/callfuzz.1" "$manual"
    put "$build/callfuzz.bash" "$completion"
    put "$build/callfuzz" "$program"
    echo "Installed $program"
}

[[ $PREFIX == /* ]] || fail "PREFIX must be an absolute path, not '$PREFIX'"
case ${1:-} in
install) install_all "$2" ;;
uninstall) remove_all ;;
*) fail "usage: $0 install BUILD | uninstall" ;;
esac
