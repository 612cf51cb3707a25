#!/usr/bin/env bats
# `make install` and `make deb`, tried by an ordinary user who has no checkout.

load common

BUILD=${CALLFUZZ%/*}
# Where that user sees the test's folder. The real one is in a folder that only its owner may enter.
SEEN="/tmp/a place"
PREFIX="/opt/it's here"
LLVM=$("${LLVM_CONFIG:-llvm-config}" --libdir)

# Other suites are using the build, so nothing in it is made again.
make_only() {
    env -u MAKEFLAGS make -s -C "$ROOT" --old-file=all \
        BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" "$@"
}

# The strictest umask, since what root installs must serve everyone.
install_here() (
    umask 077
    make_only install DESTDIR="$PWD/stage dir" PREFIX="$PREFIX"
)

# as_user COMMAND...: in the folder `home`, with the callfuzz under $installed on PATH.
as_user() {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    bwrap --unshare-net --unshare-pid --die-with-parent --ro-bind / / --dev /dev --proc /proc \
        --perms 1777 --tmpfs /dev/shm --perms 1777 --tmpfs /tmp --tmpfs "$BUILD" --tmpfs "$ROOT" \
        --dir "$LLVM" --ro-bind "$LLVM" "$LLVM" \
        --ro-bind "$PWD" "$SEEN" --bind "$PWD/home" "$SEEN/home" --chdir "$SEEN/home" \
        "${drop[@]}" env -u TMPDIR HOME="$SEEN/home" PATH="$SEEN/$installed/bin:$PATH" "$@"
}

files_in() {
    find "$1" -type f -printf '%P\n' | sort
}

fuzzes_zlib() {
    run ! as_user ls "$ROOT/GNUmakefile"
    run ! as_user ls "$CALLFUZZ"
    [ "$(as_user id -u)" != 0 ]
    as_user callfuzz fuzz -o "my work" --pkg zlib -H zlib.h --only adler32 --only crc32 -V 2 -s 1
    as_user callfuzz status "my work" --json | holds '.functions.reached == 2 and .executions > 0'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    chmod 755 .
    mkdir -m 777 home
    installed="stage dir$PREFIX"
}

@test "install copies the whole runtime and the docs for everyone, and uninstall takes all away" {
    mkdir -p "$installed/bin"
    chmod -R 755 "stage dir"
    install -m 755 /dev/null "$installed/bin/neighbour"
    install_here
    touch "$installed/lib/callfuzz/of-an-older-version"
    install_here

    diff -r "$BUILD/runtime" "$installed/lib/callfuzz"
    diff -r "$ROOT/docs" "$installed/share/doc/callfuzz/docs"
    ls "$installed"/share/{man/man1/callfuzz.1,bash-completion/completions/callfuzz}
    [ -x "$installed/lib/callfuzz/cross.sh" ]
    [ -z "$(find "stage dir" ! -perm 755 \( -type d -o ! -perm 644 \))" ]

    make_only uninstall DESTDIR="$PWD/stage dir" PREFIX="$PREFIX"
    [ "$(find "stage dir" ! -type d -o -name '*callfuzz*')" = "$installed/bin/neighbour" ]
}

@test "a relative PREFIX is refused, and so is one whose lib/callfuzz is something else" {
    run -2 make_only install DESTDIR="$PWD/" PREFIX=here
    contains "$output" "PREFIX must be an absolute path"
    mkdir -p lib/callfuzz
    touch lib/callfuzz/precious
    for target in install uninstall; do
        run -2 make_only "$target" PREFIX="$PWD"
        contains "$output" "is not callfuzz's runtime"
    done
    [ -e lib/callfuzz/precious ]
}

@test "once installed it fuzzes a system library, also after the campaign folder has moved" {
    install_here
    fuzzes_zlib
    as_user mv "my work" "moved work"
    as_user callfuzz fuzz "moved work" -V 1
    [ ! -e "home/my work" ]
}

@test "the package has dependencies that apt can meet, and fuzzes a system library" {
    [ -e /etc/debian_version ] || skip "this is not Debian"
    ! ldd "$CALLFUZZ" | grep -qP '=> /(?!lib|usr/lib)' || skip "a library of this build is in no package"
    (umask 077 && make_only deb DEB_DIR="$PWD/the package")
    package=$(echo "$PWD/the package"/callfuzz_*.deb)
    [ "callfuzz $(dpkg-deb -f "$package" Version)" = "$(callfuzz --version)" ]
    for name in libclang1- libjansson libzydis afl++ binutils libc6-dev; do
        contains "$(dpkg-deb -f "$package" Depends)" ", $name"
    done
    apt-get --simulate --no-install-recommends install "$package"
    [ "$(dpkg-deb -c "$package" | awk '{ print $2 }' | sort -u)" = root/root ]

    dpkg-deb -x "$package" unpacked
    installed=unpacked/usr
    diff <(files_in "$BUILD/runtime") <(files_in "$installed/lib/callfuzz")
    ls "$installed"/share/{doc/callfuzz/{copyright,changelog.gz},man/man1/callfuzz.1.gz}
    fuzzes_zlib
}

@test "fuzz, status, triage and cov go on in a folder that has moved, with spaces in every path" {
    install_here
    install -d -m 755 "home/my lib"
    install -m 644 "$FIXTURES"/planted/*.[ch] "$FIXTURES/planted/programs/bug-heap-read.txt" "home/my lib"
    (
        umask 022 && cd "home/my lib"
        build_library libplanted.so ./*.c
        clang -fPIC -shared -fprofile-instr-generate -fcoverage-mapping ./*.c -o libcounted.so
    )
    run as_user callfuzz fuzz -o "my work" -H "my lib/planted.h" -l "my lib/libplanted.so" \
        --only pl_picture_brightness -V 1 -s 1
    run -1 as_user callfuzz triage "my work" "my lib/bug-heap-read.txt"
    before=$(as_user callfuzz status "my work" --json | jq -e .executions)

    as_user mkdir "far away"
    as_user mv "my work" "far away/new name"
    run -1 as_user callfuzz fuzz "far away/new name" -V 1
    as_user callfuzz status "far away/new name" --json | holds ".executions > $before"
    run -1 --separate-stderr as_user callfuzz triage "far away/new name" --json
    reproducer=$(jq -r 'first(.[] | select(.verdict == "bug" and .reproduced)).reproducer' <<<"$output")
    [[ $reproducer == "$SEEN/home/far away/new name/findings/"* ]]
    as_user test -s "$reproducer"
    as_user callfuzz cov "far away/new name" -l "my lib/libcounted.so" --json | holds '.lines.covered > 0'
    [ ! -e "home/my work" ]
}
