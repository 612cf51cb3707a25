# The builds of the library in hand, all with AFL++, CmpLog and AddressSanitizer. Build N has the first
# N patches of Debian's series, so build 0 is the upstream release.
# shellcheck shell=bash disable=SC2154 # known.sh and `describe_known` set the variables.

readonly COMPILE=(env AFL_QUIET=1 AFL_LLVM_CMPLOG=1 AFL_USE_ASAN=1)

unpack() (
    cd "$home" && private_apt source --download-only --only-source "$package" &&
        dpkg-source -x --skip-patches ./*.dsc tree && cd tree && sh -c "$prepare" &&
        mkdir ../samples && { [[ -z $samples ]] || copy_samples . ../samples; }
)

# Also sets `series`, which ends with the last fix, and `bug_of`, by patch.
get() {
    local library bug patches patch
    if [[ ! -e $home/unpacked ]]; then
        echo "getting $package" >&2
        update_indexes
        rm -rf "$home"
        mkdir -p "$home"/{builds,objects}
        logged "known-get-$name" unpack
        touch "$home/unpacked"
    fi
    mapfile -t series < <(awk '/^[^#]/ { print $1 }' "$home/tree/debian/patches/series")
    declare -gA bug_of=()
    while read -r library bug patches; do
        [[ $library == "$name" ]] || continue
        for patch in $patches; do
            [[ " ${series[*]} " == *" $patch "* ]] || die "$package has no patch called $patch"
            bug_of[$patch]=$bug
        done
    done <"$BUGS"
    while [[ -z ${bug_of[${series[-1]}]:-} ]]; do
        unset 'series[-1]'
    done
}

# compile TREE LIBRARY: objects are kept by their preprocessed source, as a patch changes few of them.
compile() (
    set -o pipefail
    cd "$1" && eval "files=($sources)" || exit
    objects=()
    for source in "${files[@]}"; do
        key=$(clang -E -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION "${flags[@]}" "$source" | sha1sum) || exit
        object=$home/objects/${key%% *}.o
        objects+=("$object")
        [[ ! -e $object ]] || continue
        "${COMPILE[@]}" afl-clang-fast -O1 -g -fPIC -c "${flags[@]}" "$source" -o "$object.part" &&
            mv "$object.part" "$object" || exit
    done
    "${COMPILE[@]}" afl-clang-fast -shared "${objects[@]}" "${links[@]}" -Wl,-soname,"$file" -o "$2"
)

# compile_patched N LIBRARY: in a copy of hard links, which is safe as `patch` replaces its files.
compile_patched() (
    rm -rf "$home/patched" && cp -al "$home/tree" "$home/patched" && cd "$home/patched" || exit
    for patch in "${series[@]:0:$1}"; do
        sed "$retarget" "debian/patches/$patch" | patch -p1 --force --fuzz 0 || exit
    done
    compile . "$2" && rm -rf "$home/patched"
)

# library_of N: prints the path of that build, and makes it if need be.
library_of() (
    library=$home/builds/$1/$file
    exec {lock}>"$home/builds/.lock"
    flock "$lock"
    if [[ ! -e $library ]]; then
        echo "building $name with $1 of ${#series[@]} patches" >&2
        mkdir -p "${library%/*}"
        if (($1 == 0)); then
            logged "known-$name-0" compile "$home/tree" "$library.part"
        else
            logged "known-$name-$1" compile_patched "$1" "$library.part"
        fi
        mv "$library.part" "$library"
    fi
    echo "$library"
)

# link_driver INDEX PROGRAM
link_driver() (
    IFS='|' read -r source words _ <<<"${drivers[$1]}"
    compiler=afl-clang-fast
    [[ $source == *.c ]] || compiler+=++
    # shellcheck disable=SC2086 # `words` holds several flags.
    cd "$home/tree" && "${COMPILE[@]}" "$compiler" -O1 -g -fsanitize=fuzzer $words "$source" \
        -x c "$HERE/known/memory.c" -x none "$home/builds/0/$file" -Wl,-rpath,"$home/builds/0" \
        "${links[@]}" -o "$2"
)

build_drivers() {
    local index
    for index in "${!drivers[@]}"; do
        [[ ! -e $home/driver-$index ]] || continue
        logged "known-$name-driver" link_driver "$index" "$home/driver.part"
        mv "$home/driver.part" "$home/driver-$index"
    done
}
