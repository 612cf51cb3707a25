#!/usr/bin/env bash
# Builds a library's own tests, or runs them, in a copy of its source tree. They link a plain build of
# the library, but cJSON's include its source. Run them `offline`. Their status is ignored.
set -euo pipefail
shopt -s inherit_errexit

HERE=$(dirname "$0")
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"

build_tests() {
    local test link=("$work/plain/$file" "-Wl,-rpath,$work/plain" "${links[@]}")
    case $name in
    cjson)
        for test in tests/*.c; do
            [[ $test =~ utils|patch|setup ]] ||
                cc -O0 -fpatchable-function-entry=16 -w "$test" tests/unity/src/unity.c -lm -o "${test%.c}.test"
        done
        ;;
    zlib)
        for test in example minigzip infcover; do
            cc -w -I. "test/$test.c" inftrees.c "${link[@]}" -o "$test"
        done
        ;;
    libpng)
        for test in pngtest.c contrib/libtests/{pngstest,pngimage,pngunknown,pngvalid}.c; do
            cc -O1 -w -I. -Icontrib/visupng -DPNG_FREESTANDING_TESTS "$test" "${link[@]}" -o "$(basename "$test" .c)"
        done
        ;;
    lcms2) cc -O1 -w -Iinclude -Isrc testbed/{testcms2,testplugin,zoo_icc}.c "${link[@]}" -o testbed/testcms ;;
    sqlite3) cc -O1 -w -I. test/speedtest1.c "${link[@]}" -o speedtest1 ;;
    c-ares)
        cp src/lib/ares_config.h test/config.h
        cat test/ares-test-parse*.cc test/{ares-test-main,ares-test,dns-proto}.cc >test/parsers.cc
        c++ -w -DHAVE_CONFIG_H -Iinclude -Isrc/lib -Itest/gmock-1.11.0 test/parsers.cc \
            -ffunction-sections -Wl,--gc-sections test/gmock-1.11.0/gmock-gtest-all.cc "${link[@]}" -lpthread -o parsers
        ;;
    *) echo "$0: no tests are known for $name" >&2 && exit 2 ;;
    esac
}

run_tests() {
    local test
    case $name in
    cjson) cd tests && for test in *.test; do "./$test"; done ;;
    zlib)
        ./example
        [[ $extent == all ]] || return 0
        ./minigzip <README | ./minigzip -d >/dev/null
        ./infcover
        ;;
    libpng)
        ./pngtest pngtest.png
        [[ $extent == all ]] || return 0
        ./pngtest -m contrib/pngsuite/*.png
        ./pngunknown default=save pngtest.png
        for test in contrib/pngsuite/*.png; do
            ./pngstest "$test"
            ./pngimage "$test"
        done
        for test in standard transform gamma-{transform,background,alpha-mode,16-to-8}; do
            ./pngvalid "--$test"
        done
        ;;
    lcms2) cd testbed && ./testcms ;;
    sqlite3) for test in main cte orm fp trigger; do ./speedtest1 --size 1 --memdb --testset "$test"; done ;;
    c-ares) ./parsers --gtest_filter='LibraryTest.*Parse*' ;;
    esac
}

if (($# < 3)) || [[ ! $2 =~ ^(build|run)$ ]] || ! describe "$3"; then
    echo "usage: $0 WORK build|run NAME [main|all]   (zlib and libpng have more tests than their main ones)" >&2
    exit 2
fi
work=$(realpath -m "$1") name=$3 extent=${4:-all}
tree=$work/tests/$name
if [[ $2 == run ]]; then
    cd "$tree"
    run_tests || true
elif [[ ! -d $tree ]]; then
    "$HERE/targets.sh" "$work" build plain "$name"
    mkdir -p "$work/tests"
    rm -rf "$tree.part"
    cp -a "$work/src/$name" "$tree.part"
    (cd "$tree.part" && build_tests)
    mv "$tree.part" "$tree"
fi
