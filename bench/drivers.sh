#!/usr/bin/env bash
# Drivers from the unit tests of four Debian source packages: how many tests become drivers, how long
# that takes, and what fuzzing covers beyond the tests themselves. Finished builds are not repeated.
#
#   drivers.sh WORK [SECONDS [NAME...]]     with 0 seconds, it only builds the packages
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=libraries.sh
source "$here/libraries.sh"
# shellcheck source=debian.sh
source "$here/debian.sh"
readonly CALLFUZZ=${CALLFUZZ:-$here/../build/callfuzz}
readonly COVERAGE='-fprofile-instr-generate -fcoverage-mapping'

# Paths are relative to the source tree, but `library` and `programs` to the build's.
describe_suite() {
    links=() filter=gtest
    case $1 in
    snappy)
        package=snappy=1.1.9-3 target=snappy library=libsnappy.a header=snappy.h
        options=(-DSNAPPY_BUILD_BENCHMARKS=0) tests='snappy_unittest.cc' programs=snappy_unittest
        ;;
    leveldb)
        package=leveldb=1.23-4 target=leveldb library=libleveldb.a header=include/leveldb/db.h
        options=(-DLEVELDB_BUILD_BENCHMARKS=0 -DHAVE_SNAPPY=0) links=(-lbenchmark) programs='*_test'
        tests='{db,issues,table,helpers/memenv}/*_test.cc util/!(env_windows)_test.cc'
        ;;
    c-ares)
        package=c-ares=1.18.1-3 target=c-ares library=lib/libcares.so header=include/ares.h
        options=(-DCARES_BUILD_TESTS=1 -DCARES_BUILD_TOOLS=0)
        tests='test/ares-test-parse*.cc' programs=bin/arestest
        ;;
    coordgen)
        package=schroedinger-coordgenlibs=3.0.1-1 target=coordgen library=libcoordgen.so
        header=sketcherMinimizer.h links=(-lmaeparser -lboost_filesystem) filter=boost
        options=(-DCOORDGEN_RIGOROUS_BUILD=0 -DCOORDGEN_USE_MAEPARSER=1 -DCOORDGEN_BUILD_EXAMPLE=0)
        tests='test/test_*.cpp' programs='test/test_*'
        ;;
    *) die "no package is called '$1'" ;;
    esac
}

# Debian's patches are applied, as they make the tests use Debian's gtest.
unpack() (
    mkdir -p "$1" && cd "$1" && private_apt source --download-only "$package" &&
        dpkg-source -x ./*.dsc tree
)

# compile VARIANT CC CXX FLAGS TARGET
compile() {
    [[ -e $folder/$1/done ]] && return
    AFL_QUIET=1 CC=$2 CXX=$3 CFLAGS=$4 CXXFLAGS=$4 cmake -S "$folder/tree" -B "$folder/$1" \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=1 "${options[@]}" &&
        AFL_QUIET=1 cmake --build "$folder/$1" --target "$5" && touch "$folder/$1/done"
}

build() {
    update_indexes
    [[ -d $folder/tree ]] || logged "get-tests-$name" unpack "$folder"
    logged "afl-tests-$name" compile afl afl-clang-fast afl-clang-fast++ '-O2 -g' "$target"
    logged "cov-tests-$name" compile cov clang clang++ "-O0 $COVERAGE" all
}

# expand FOLDER PATTERNS: one path to a line.
expand() {
    bash -O extglob -c "cd '$1' && realpath $2"
}

# Runs the package's own test programs, and prints the branches that they cover. The tests are those
# of the campaign that a jq condition selects.
baseline() {
    local program names profiles=$folder/profiles
    names=$(jq -r "[.tests[] | select($1) | .name] | join(\":\")" "$folder/work/drivers.json")
    rm -rf "$profiles" && mkdir -p "$profiles/tmp"
    while read -r program; do
        [[ -f $program && -x $program && $program != */c_test ]] || continue
        local runs=("--gtest_filter=$names")
        [[ $filter == gtest ]] || mapfile -t runs < <(tr : '\n' <<<"$names" | sed 's/^/--run_test=/')
        for run in "${runs[@]}"; do
            (cd "$folder/tree" && LLVM_PROFILE_FILE=$profiles/%m.profraw TEST_TMPDIR=$profiles/tmp/ \
                offline "$program" "$run" &>/dev/null </dev/null) || true
        done
    done < <(expand "$folder/cov" "$programs")
    llvm-profdata merge -o "$profiles/all" "$profiles"/*.profraw
    llvm-cov export -summary-only -instr-profile "$profiles/all" "$folder/cov/$library" 2>/dev/null |
        jq '.data[0].totals.branches.covered'
}

measure() {
    local sources dir=$folder/work
    mapfile -t sources < <(expand "$folder/tree" "$tests")
    rm -rf "$dir"
    offline "$CALLFUZZ" drivers -o "$dir" -p "$folder/afl" -H "$folder/tree/$header" \
        -l "$folder/afl/$library" "${sources[@]}" -- "${links[@]}" >"$folder/drivers.log"
    offline "$CALLFUZZ" fuzz "$dir" -V "$seconds" -s 1 >"$folder/fuzz.log" || (($? == 1))
    offline "$CALLFUZZ" cov "$dir" -l "$folder/cov/$library" --json >"$folder/cov.json"
    jq -r --arg name "$name" --slurpfile cov "$folder/cov.json" \
        --argjson same "$(baseline '.reason == ""')" --argjson all "$(baseline true)" \
        --argjson analysis "$(sed -n 's/^Analysis took \([0-9.]*\) s.*/\1/p' "$folder/drivers.log")" '
        $cov[0].branches as $fuzzed | (.tests | length) as $tests
        | ([.tests[] | select(.reason == "")] | length) as $kept
        | def share($whole): "\(. * 1000 / $whole | round / 10)%";
        [$name, $tests, "\($kept) (\($kept | share($tests)))", "\($analysis * 100 / $tests | round / 100) s",
            ($same, $all, $fuzzed.covered | "\(.) (\(share($fuzzed.total)))")]
        | "| \(join(" | ")) |"' "$dir/drivers.json"
}

(($# >= 1)) || die "usage: $0 WORK [SECONDS [NAME...]]"
work=$(realpath -m "$1") seconds=${2:-300}
shift $(($# < 2 ? 1 : 2))
(($# > 0)) || set -- snappy leveldb c-ares coordgen
echo '| Package | Tests | Drivers | Analysis a test | Branches: those tests | All tests | Fuzzing |'
for name; do
    describe_suite "$name"
    folder=$work/suites/$name
    build
    ((seconds == 0)) || measure
done
