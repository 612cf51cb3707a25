#!/usr/bin/env bats
# Drivers from unit tests. The fixture's library prints what it is given, so most tests here run one
# input of their own making and read that.

load common

SOURCES=$FIXTURES/drivers

# write_commands FILE SOURCE...
write_commands() {
    local file=$1
    shift
    printf '%s\n' "$@" |
        jq -Rn --arg dir "$SOURCES" '[inputs | {directory: $dir, file: ., arguments: ["c++", "-c", .]}]' >"$file"
}

# shelf_drivers DIR ARGUMENT...
shelf_drivers() {
    callfuzz drivers -o "$1" -p "$HERE" -H "$SOURCES/shelf.h" -l "$HERE/libshelf.so" "${@:2}"
}

# dial_drivers DIR [OPTION]...
dial_drivers() {
    callfuzz drivers -o "$1" -p "$HERE/dial.json" -H "$SOURCES/dial.h" -l "${DIAL:-$HERE/libdial.a}" \
        "$SOURCES/utc-dial.c" "${@:2}"
}

# own_drivers: makes `work` of own.h, libown.so and utc-own.c in this folder.
own_drivers() {
    jq -n '[{directory: env.PWD, file: "utc-own.c", arguments: ["cc", "-c", "utc-own.c"]}]' >compile_commands.json
    callfuzz drivers -o work -p . -H own.h -l ./libown.so utc-own.c
}

setup_file() {
    export HERE=$BATS_FILE_TMPDIR WORK=$BATS_FILE_TMPDIR/work
    write_commands "$HERE/compile_commands.json" shelf.cc support.cc shelf_test.cc
    write_commands "$HERE/dial.json" dial.c
    AFL_QUIET=1 AFL_USE_ASAN=1 afl-clang-fast++ -O1 -g -fPIC -shared "$SOURCES/shelf.cc" -o "$HERE/libshelf.so"
    AFL_QUIET=1 afl-clang-fast -O1 -g -c "$SOURCES/dial.c" -o "$HERE/dial.o"
    ar rcs "$HERE/libdial.a" "$HERE/dial.o"
    find "$SOURCES" -type f -exec cksum {} + >"$HERE/before"
    shelf_drivers "$WORK" "$SOURCES"/{shelf,other}_test.cc >"$HERE/made"
}

# write_input NAME [FIELD]...: each field is a format for printf.
write_input() {
    printf %s "$1"
    shift
    for field; do
        # shellcheck disable=SC2059
        printf "\xfa\xce\xf1\xe1b$field"
    done
}

# replay DIR NAME [FIELD]...: must not fault. It leaves what was printed in $output, on one line.
replay() {
    write_input "${@:2}" >"$BATS_TEST_TMPDIR/input"
    output=$(set -o pipefail && "$1/harness" "$BATS_TEST_TMPDIR/input" | paste -sd '|')
    echo "$output"
}

# reproduce FILE: builds and runs it as its first comment says, which must fail.
reproduce() {
    cp "$1" .
    run ! sh -c "$(sed -n 's|^//   ||p' "$1")"
}

reason() {
    callfuzz status "$1" --json | jq -r --arg name "$2" '.skipped[] | select(.function == $name).reason'
}

@test "each test becomes a driver or has a reason, and the tree is untouched" {
    contains "$(<"$HERE/made")" 'Made drivers of 18 of 24 tests'
    contains "$(reason "$WORK" LeftOut.CallsNothing)" 'no call into the library'
    contains "$(reason "$WORK" LeftOut.PassesNothing)" 'no constant of the test reaches'
    contains "$(reason "$WORK" LeftOut.PassesSize)" 'sizes that the compiler works out'
    contains "$(reason "$WORK" LeftOut.NeedsItsConstant)" 'indexes, loop bounds and formats'
    contains "$(reason "$WORK" LeftOut.IsInHeader)" 'defined in a header'
    find "$SOURCES" -type f -exec cksum {} + | cmp - "$HERE/before"
}

@test "tests run in the sandbox, where one that needs a socket fails" {
    contains "$(reason "$WORK" LeftOut.NeedsNetwork)" 'fails on its own constants, in the sandbox: shelf_test.cc:'
}

@test "a seed runs set-up, body and tear-down with the test's own constants" {
    [[ $("$WORK/harness" "$WORK"/seeds/test-ShelfTest.Adds-* | paste -sd '|') == \
        'open|add #one 4|label #one|has #one|sort 5 0 of 1|close' ]]
}

@test "constants are found through members and helpers, and equal ones change together" {
    replay "$WORK" ShelfTest.Adds two '#one'
    contains "$output" 'add two 3|has two|sort'
    replay "$WORK" ShelfTest.Adds two three
    [[ $output == 'open|add two 3|has three|close' ]]
}

@test "an enum keeps to its values, and a bool to its two" {
    replay "$WORK" ShelfTest.Adds a a '\x09\0\0\0' '\x01'
    contains "$output" 'sort 9 1'
    replay "$WORK" ShelfTest.Adds a a '\x04\0\0\0' '\x07'
    contains "$output" 'sort 5 1'
    replay "$WORK" Enums.AreCast '\x04\0\0\0' '\0'
    contains "$output" 'sort 5 0 of 0|close|open|sort 0 0'
}

@test "a data file is found, and its contents are fuzzed in place of its path" {
    replay "$WORK" ShelfTest.Loads
    contains "$output" 'add first 5|add second 6'
    replay "$WORK" ShelfTest.Loads 'x\ny\n'
    contains "$output" 'add x 1|add y 1'
    contains "$(cat "$WORK"/seeds/test-ShelfTest.Loads-*)" second
}

@test "a length follows its string, or stays within it" {
    replay "$WORK" Lengths.Follow 0123456789
    [[ $output == 'checksum 10' ]]
    replay "$WORK" Lengths.AreBounded '' '\x06'
    [[ $output == 'checksum 6' ]]
    replay "$WORK" Lengths.AreBounded '' '\x64'
    [[ $output == 'checksum 2' ]]
}

@test "an array keeps a size that the library is not told, also behind a fixture's header" {
    replay "$WORK" Counter.HasHelper ''
    [[ $output == 'checksum 4' ]]
    replay "$WORK" Lengths.AreImplied '' '' '' '\x64' '\x65' '\x65' '\x64' '' 'too long'
    [[ $output == 'checksum 3|stamp 32|area 1 1|draw 1 1|append to' ]]
}

@test "a named string and those in braces may grow" {
    replay "$WORK" Strings.Grow 'a longer name' first second
    [[ $output == 'nickname a longer name|list first|list second' ]]
}

@test "arrays and vectors are fuzzed, and an index stays inside" {
    replay "$WORK" Arrays.AreIndexed '\1\0\0\0\2\0\0\0\3\0\0\0' '\x05' 'aaaabbbbccccdd'
    [[ $output == 'pick 2 is 3|total of 3' ]]
}

@test "sizes and loop counts are bounded, and outputs and formats are left alone" {
    local huge='\xff\xff\xff\x7f'
    replay "$WORK" Numbers.AreBounded "$huge" "$huge" '\x03' '\x09'
    [[ $output == "reserve $((0x7fffffff % 65537))|dust $((0x7fffffff % 4097))|describe 1|note 9" ]]
    [[ $(jq '.drivers[] | select(.name == "Numbers.AreBounded").slots | length' "$WORK/drivers.json") == 4 ]]
}

@test "each instance of a parameterised test is a driver" {
    replay "$WORK" Some/Titles.AreFound/1
    contains "$output" 'add right 5|has right'
    replay "$WORK" Some/Titles.AreFound/0 'up\0x'
    contains "$output" 'add up 4|has up'
    replay "$WORK" Some/Orders.HaveMembers/0 map '\x07'
    [[ $output == 'nickname map|dust 7' ]]
    replay "$WORK" Some/Pairs.HaveMembers/0 '\x08'
    [[ $output == 'dust 8' ]]
}

@test "two programs' fixtures of one name are kept apart" {
    [[ $("$WORK/harness" "$WORK"/seeds/test-*.Dusts-*) == 'dust 11' ]]
}

@test "a failed assertion, an abort of the test's and a NULL handle each end the input quietly" {
    replay "$WORK" Checks.End home '\2\0\0\0'
    [[ $output == 'find home|open|total of 1' ]]
    for fields in 'home b' ' a'; do
        write_input Checks.AreMissing "${fields% *}" "${fields#* }" >"$BATS_TEST_TMPDIR/input"
        run -0 "$WORK/harness" "$BATS_TEST_TMPDIR/input"
        [[ $output == *'checksum 1' ]]
    done
}

@test "so does a result, a smart pointer or an out-parameter that the library did not make" {
    replay "$WORK" Handles.AreGuarded
    contains "$output" 'after the checks'
    for fields in ',b,c,d' 'a,,c,d' 'a,b,,d' 'a,b,c,'; do
        IFS=, read -r a b c d <<<"$fields"
        write_input Handles.AreGuarded "$a" "$b" "$c" "$d" >"$BATS_TEST_TMPDIR/input"
        run -0 "$WORK/harness" "$BATS_TEST_TMPDIR/input"
        [[ $output != *'after the checks'* ]]
    done
}

@test "with only null checks kept, other assertions are passed over" {
    shelf_drivers "$BATS_TEST_TMPDIR/work" --assertions null "$SOURCES/other_test.cc"
    replay "$BATS_TEST_TMPDIR/work" Checks.End home '\2\0\0\0'
    contains "$output" 'after the checks'
    replay "$BATS_TEST_TMPDIR/work" Checks.End ''
    [[ $output == 'find ' ]]
}

@test "Boost's automatic and fixture cases become drivers" {
    run -0 shelf_drivers "$BATS_TEST_TMPDIR/work" "$SOURCES/boost_test.cc"
    contains "$output" 'Made drivers of 2 of 2'
    replay "$BATS_TEST_TMPDIR/work" rooms/adds map
    [[ $output == 'open|add map 3|after the checks|close' ]]
    replay "$BATS_TEST_TMPDIR/work" rooms/adds ''
    [[ $output == 'open|add  0|close' ]]
    replay "$BATS_TEST_TMPDIR/work" dusts '\x09'
    [[ $output == 'dust 9' ]]
    for _ in {1..20}; do # Boost itself reads a flag that it has not set.
        "$BATS_TEST_TMPDIR/work/harness" "$BATS_TEST_TMPDIR/input"
    done

    cd "$BATS_TEST_TMPDIR"
    write_input rooms/adds '#a title that is too long for its label' >crash
    run -1 callfuzz triage work crash
    reproduce work/findings/*/repro.cc
    contains "$output" 'heap-buffer-overflow'
}

@test "a test that does not compile is dropped with its reason, and the others go on" {
    cd "$BATS_TEST_TMPDIR"
    cat "$SOURCES/utc-dial.c" - >utc-more.c <<<'int utc_dial_broken(void) { return dial_turn(dial, 1) + lost; }'
    run -0 callfuzz drivers -o work -p "$HERE/dial.json" -H "$SOURCES/dial.h" -l "$HERE/libdial.a" utc-more.c
    contains "$output" 'Made drivers of 1 of 3'
    contains "$(reason work utc_dial_broken)" "does not compile after rewriting: use of undeclared identifier 'lost'"
}

@test "a TCT fixture is fuzzed, its reproducer is C, and its finding goes with the bug" {
    cd "$BATS_TEST_TMPDIR"
    cp "$HERE/libdial.a" .
    DIAL=./libdial.a dial_drivers work
    contains "$(reason work utc_dial_name_n)" 'it returns a failure'
    replay work utc_dial_turn_p '\x05' ''
    [[ $output == 'create|name  at 0|destroy' ]]
    run -1 callfuzz fuzz work -V 3 -s 1
    run -1 --separate-stderr callfuzz triage work --json
    [[ $(jq -c '.[] | [.verdict, .kind, .function, .test, .reproduced]' <<<"$output") == \
        '["bug","division","dial_turn","utc_dial_turn_p",true]' ]]
    grep -F 'int steps = 1;' "$(jq -r '.[0].reproducer' <<<"$output")"

    sed 's|360 / (steps - 1)|steps|' "$SOURCES/dial.c" | AFL_QUIET=1 afl-clang-fast -I"$SOURCES" -c -xc - -o dial.o
    ar rcs libdial.a dial.o
    run -0 callfuzz triage work
    contains "$output" 'gone  dial_turn-division'
}

@test "a finding follows its test when that gains or loses a constant" {
    cd "$BATS_TEST_TMPDIR"
    # remake SCRIPT: the drivers of the test as sed changes it.
    remake() {
        sed "$1" "$SOURCES/utc-dial.c" >utc-dial.c
        callfuzz drivers -o work -p "$HERE/dial.json" -H "$SOURCES/dial.h" -l "$HERE/libdial.a" utc-dial.c
    }
    remake ''
    write_input utc_dial_turn_p '\x01' volume >crash
    run -1 callfuzz triage work crash
    local script
    for script in 's/int steps = 12;/dial_name(dial, "first");\n&/' ''; do
        remake "$script"
        run -1 callfuzz triage work
        contains "$output" 'bug  dial_turn-division'
        grep -F 'int steps = 1;' work/findings/*/repro.c
    done
}

@test "with assertions ignored, a test goes on after one fails" {
    dial_drivers "$BATS_TEST_TMPDIR/work" --assertions ignore
    replay "$BATS_TEST_TMPDIR/work" utc_dial_turn_p '\x05' ''
    [[ $output == 'create|name  at 0|turn 5|destroy' ]]
}

@test "the same drivers build under libFuzzer" {
    cd "$BATS_TEST_TMPDIR"
    dial_drivers work
    clang -g -fsanitize=fuzzer-no-link -c "$SOURCES/dial.c"
    work/build.sh ./fuzzer dial.o
    mkdir corpus
    run ! bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --bind . "$PWD" \
        ./fuzzer -seed=1 -runs=200000 -close_fd_mask=1 corpus work/seeds
    contains "$output" 'in dial_turn'
}

@test "fuzz finds the planted bug through the gtest fixture, and the other verbs follow it" {
    cd "$BATS_TEST_TMPDIR"
    cp -r "$WORK" work
    find work/seeds -type f ! -name 'test-ShelfTest.Adds-*' -delete
    "$CALLFUZZ" fuzz work -V 120 -s 1 3>&- &
    eventually 120 compgen -G 'work/out/default/crashes/id*'
    kill -INT $!
    wait $! || (($? == 1))
    run -1 --separate-stderr callfuzz triage work --json
    [[ $(jq -c '.[] | [.verdict, .kind, .function, .test, .by_data, .reproduced]' <<<"$output") == \
        '["bug","heap-overflow","shelf::Shelf::add","ShelfTest.Adds",true,true]' ]]

    local repro
    repro=$(jq -r '.[0].reproducer' <<<"$output")
    run ! grep -E 'CALLFUZZ|Lengths' "$repro"
    reproduce "$repro"
    contains "$output" 'heap-buffer-overflow'

    run -0 callfuzz status work --json
    holds '.functions == {total: 24, reached: 1} and .executions > 0 and .queue > 1' <<<"$output"
    run -0 callfuzz report work
    grep -F 'shelf::Shelf::add' work/report.html
    grep -F 'LeftOut.PassesSize' work/report.html
    clang++ -fprofile-instr-generate -fcoverage-mapping -fPIC -shared "$SOURCES/shelf.cc" -o libcov.so
    run -0 callfuzz cov work -l ./libcov.so --json
    holds '.lines.covered > 20 and .lines.covered < .lines.total' <<<"$output"
}

@test "a reproducer carries a file's contents, and an accessor's fault is doubted" {
    cd "$BATS_TEST_TMPDIR"
    cp -r "$WORK" work
    write_input ShelfTest.Loads 'a\n#a title that is too long for its label\n' >crash
    run -1 --separate-stderr callfuzz triage work crash --json
    [[ $(jq -c '.[] | [.verdict, .function, .reproduced]' <<<"$output") == '["bug","shelf::Shelf::load",true]' ]]
    grep -F '"data/titles.txt"' work/findings/*/repro.cc
    write_input ShelfTest.Picks '' >crash
    run --separate-stderr callfuzz triage work crash --json
    [[ $(jq -r '.[] | select(.function == "shelf::Shelf::at").verdict' <<<"$output") == hardening ]]
}

@test "a divisor of 0, and a file that shrinks under the library, make no bug" {
    cd "$BATS_TEST_TMPDIR"
    echo 'int share(int among); int peek(const char *path);' >own.h
    AFL_QUIET=1 afl-clang-fast -g -fPIC -shared -xc - -o libown.so <<'END'
#include <fcntl.h>
#include <sys/mman.h>
int share(int among) { return 60 / among; }
int peek(const char *path) { return *(char *)mmap(0, 1, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0); }
END
    echo data >data.txt
    printf '%s\n' '#include "own.h"' 'int utc_share(void) { share(3); return 0; }' \
        'int utc_peek(void) { peek("data.txt"); return 0; }' >utc-own.c
    own_drivers
    write_input utc_share '\x00' >zero
    write_input utc_peek '' >empty
    run -0 --separate-stderr callfuzz triage work zero empty --json
    [[ $(jq -c 'map([.function, .verdict]) | sort' <<<"$output") == '[["peek","unconfirmed"],["share","hardening"]]' ]]
}

@test "a fault in the runtime's fopen is that of whoever called it" {
    cd "$BATS_TEST_TMPDIR"
    echo 'const char *mode_for(int n); void probe(int n);' >own.h
    AFL_QUIET=1 afl-clang-fast -O0 -g -fPIC -shared -xc - -o libown.so <<'END'
#include <stdio.h>
const char *mode_for(int n) { return n == 1 ? NULL : "w"; }
void probe(int n) { fclose(fopen("out", mode_for(n))); }
END
    printf '%s\n' '#include <stdio.h>' '#include "own.h"' 'int utc_probe(void) { probe(3); return 0; }' \
        'int utc_open(void) { fclose(fopen("out", mode_for(3))); return 0; }' >utc-own.c
    own_drivers
    write_input utc_probe '\x01' >by-library
    write_input utc_open '\x01' >by-test
    run -1 --separate-stderr callfuzz triage work by-library by-test --json
    [[ $(jq -c 'map([(.id | split("-")[0]), .function, .verdict]) | sort' <<<"$output") == \
        '[["probe","probe","bug"],["utc_open","utc_open","misuse"]]' ]]
}

@test "a library may register a table of program counters, as later versions of AFL++ have it do" {
    cd "$BATS_TEST_TMPDIR"
    echo 'int half(int n);' >own.h
    AFL_QUIET=1 afl-clang-fast -fPIC -shared -xc - -o libown.so <<'END'
void __sanitizer_cov_pcs_init(const void *start, const void *end);
__attribute__((constructor)) static void start(void) { __sanitizer_cov_pcs_init(0, 0); }
int half(int n) { return n / 2; }
END
    printf '%s\n' '#include "own.h"' 'int utc_half(void) { half(4); return 0; }' >utc-own.c
    run -0 own_drivers
    contains "$output" 'Made drivers of 1 of 1'
}

@test "bad requests are refused with the remedy" {
    cd "$BATS_TEST_TMPDIR"
    run -2 dial_drivers work --assertions some
    contains "$output" 'takes end, ignore or null'
    run -2 callfuzz drivers -o work -p "$HERE/dial.json" -H "$SOURCES/dial.h" -l "$HERE/libdial.a" "$SOURCES/dial.c"
    contains "$output" 'no test of gtest, Boost.Test or TCT'
    clang -shared -fPIC "$SOURCES/dial.c" -o libplain.so
    run -2 callfuzz drivers -o work -p "$HERE/dial.json" -H "$SOURCES/dial.h" -l ./libplain.so "$SOURCES/utc-dial.c"
    contains "$output" 'would give no coverage'
    [[ ! -e work ]]
    run -2 callfuzz rules "$WORK"
    contains "$output" 'holds drivers'
    run -2 callfuzz build -o "$WORK" -H "$SOURCES/dial.h" -l "$HERE/libdial.a"
    contains "$output" 'holds drivers'
}
