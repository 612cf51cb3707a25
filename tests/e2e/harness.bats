#!/usr/bin/env bats
# The harness by hand and under AFL++'s own tools, with no mutator.

load common

ROUGH=$FIXTURES/harness/rough

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    AFL_LLVM_CMPLOG=1 build_library librough.so "$ROUGH.c" -O0 -D_GNU_SOURCE -lm
    callfuzz build -o rough -H "$ROUGH.h" -l ./librough.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    WORK=$BATS_FILE_TMPDIR/rough
    mkdir in
}

# pack NAME TEXT: a binary program, in/NAME.
pack() {
    echo "$2" >program.txt
    callfuzz pack "$WORK" program.txt -o "in/$1"
}

deed() {
    pack "$1" "<0> load enum deed = $1; call act ? (<0>)"
}

build_small() {
    WORK=small
    callfuzz build -o small -H small.h -l ./libsmall.so "$@"
}

# small_campaign CODE [BUILD OPTIONS]: `int f(int x)` in a library of its own, and in/f to call it.
small_campaign() {
    echo 'int f(int x);' >small.h
    echo "$1" >small.c
    shift
    build_library libsmall.so small.c -O0
    build_small "$@"
    pack f '<0> load int = 1; <1> call f ? (<0>); assert fatal eq(<1>, <0>)'
}

# f returns 1, and takes the same path when one harness runs it twice.
f_repeats() {
    small/harness in/f
    cp in/f in/again
    afl-showmap -q -r -i in -o maps -- small/harness
    cmp maps/f maps/again
}

@test "a program runs from a file or from standard input" {
    deed PRINT
    run -0 "$WORK/harness" in/PRINT
    [ "$output" = printed ]
    run -0 "$WORK/harness" <in/PRINT
    [ "$output" = printed ]
}

@test "a fault kills by its signal, after one line" {
    deed READ_NULL
    run -139 "$WORK/harness" in/READ_NULL
    [ "${#lines[@]}" = 1 ]
    contains "$output" 'null pointer in statement 1, act at librough.so+0x'
    deed FAIL_ASSERT
    run -134 "$WORK/harness" in/FAIL_ASSERT
    contains "$output" 'zero == 1'
}

@test "exits, waits and requests for gigabytes end quietly" {
    for name in EXIT DEADLOCK READ_EMPTY_PIPE ASK_GIGABYTES; do
        deed $name
        run -0 "$WORK/harness" "in/$name"
        [ -z "$output" ]
    done
}

@test "what is not a program is refused with the reason" {
    deed NOTHING
    run -2 "$WORK/harness" program.txt
    contains "$output" 'callfuzz pack'
    head -c 20 in/NOTHING >short
    run -2 "$WORK/harness" short
    contains "$output" damaged
    run -2 "$WORK/harness" missing
    contains "$output" 'missing: No such file'
}

@test "a library writes neither outside its folder nor to an inherited descriptor" {
    pack path "<0> load char[] = \"$PWD/canary\"; <1> load char* = &<0>; call write_path (<1>)"
    pack fd '<0> load int = 7; call write_fd (<0>)'
    "$WORK/harness" in/path
    [ ! -e canary ]
    "$WORK/harness" in/fd 7>inherited
    [ ! -s inherited ]
    CALLFUZZ_NO_SANDBOX=1 "$WORK/harness" in/path
    [ "$(cat canary)" = written ]
}

@test "with no sandbox to be had it refuses, also under afl-showmap" {
    deed PRINT
    CALLFUZZ_LANDLOCK_ABI=0 run -2 "$WORK/harness" in/PRINT
    contains "$output" --no-sandbox
    CALLFUZZ_LANDLOCK_ABI=0 run ! afl-showmap -i in -o maps -- "$WORK/harness"
    contains "$output" 'handshake failed'
}

@test "afl-showmap sees one trace, however a program is run, and afl-cmin works" {
    deed COUNT
    deed LEAK
    cp in/COUNT in/again
    afl-showmap -q -r -i in -o reset -- "$WORK/harness"
    CALLFUZZ_FORK=1 afl-showmap -q -r -i in -o forked -- "$WORK/harness"
    afl-showmap -q -r -o single -- "$WORK/harness" in/COUNT
    diff -r reset forked
    cmp reset/COUNT single
    cmp reset/COUNT reset/again
    run -1 cmp reset/COUNT reset/LEAK
    AFL_ALLOW_TMP=1 afl-cmin -i in -o fewer -- "$WORK/harness"
    [ "$(find fewer -type f | wc -l)" = 2 ]
}

# crash_by_cmplog WORD MARK: fuzzes a call that faults given a magic number and the right word.
crash_by_cmplog() {
    pack magic "<0> load unsigned = 0x61626364; <1> load char[] = $1; <2> load char* = &<1>
        <3> load enum deed = const READ_NULL; call act_if_magic $2 (<0>, <2>, <3>)"
    env "${RUN_ANYWHERE[@]}" AFL_BENCH_UNTIL_CRASH=1 \
        afl-fuzz -V 60 -s 1 -c 0 -i in -o out -- "$WORK/harness" >log
    run -139 "$WORK/harness" out/default/crashes/id:000000*
}

@test "CmpLog solves a number and a string" {
    crash_by_cmplog '"abcdefghijkl" capacity 16' '?'
    grep -q '^stability *: 100' out/default/fuzzer_stats
}

@test "CmpLog sees into a call that is not tracked" {
    crash_by_cmplog 'const "open sesame"' ''
}

@test "more edges than the map has bytes are folded into it" {
    local guards='unsigned many[70000] __attribute__((section("__sancov_guards"), used));'
    small_campaign "$guards int f(int x) { return x; }"
    run -0 afl-showmap -r -o map -- small/harness in/f
    [ "$(wc -l <map)" -ge 4 ]
    [ "$(AFL_DUMP_MAP_SIZE=1 small/harness)" -le 65536 ]
}

@test "callfuzz_init runs once, and what it did is in every program" {
    echo 'extern int calls; void callfuzz_init(void) { calls++; }' >init.c
    small_campaign 'int calls; int f(int x) { if (calls++ == 1) return 1; return 0; }' \
        --init init.c
    f_repeats
}

@test "a loop that waits for an event is blocked, and no hang" {
    local wait
    for wait in 'poll(0, 0, 100)' 'usleep(10)'; do
        small_campaign "#include <poll.h>
            #include <unistd.h>
            int f(int x) { for (int i = 0; x || i < 500; i++) $wait; return 7; }"
        run -0 callfuzz run small in/f
        contains "$output" 'waited for ever'
        pack brief '<0> load int = 0; call f ? (<0>)'
        run -0 callfuzz run small in/brief
        contains "$output" '= 7'
    done
}

@test "a library that maps memory as it starts gets a process for each program" {
    small_campaign '#include <sys/mman.h>
        static int *count;
        __attribute__((constructor)) static void start(void) {
            count = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        int f(int x) { if (++*count == 1) return 1; return 0; }'
    f_repeats
}

@test "on a kernel without syscall dispatch it forks, and still ends every call" {
    cc -shared -fPIC -D_GNU_SOURCE "$FIXTURES/harness/no_dispatch.c" -o no_dispatch.so
    for name in MAKE_FILE LEAK_MAPPING SLEEP DEADLOCK EXIT_IN_LIBC; do
        deed $name
        LD_PRELOAD=$PWD/no_dispatch.so run -0 "$WORK/harness" "in/$name"
    done
    deed FAIL_FORTIFY
    LD_PRELOAD=$PWD/no_dispatch.so run -134 "$WORK/harness" in/FAIL_FORTIFY
    contains "$output" 'abort in statement 1'
    rm in/*
    pack first '<0> load enum deed = CHANGE_MASK; <1> call act (<0>); <2> load long = 0
        assert eq(<1>, <2>); call echo ? (<2>)'
    cp in/first in/second
    AFL_PRELOAD=$PWD/no_dispatch.so afl-showmap -q -r -i in -o maps -- "$WORK/harness"
    cmp maps/first maps/second
}

@test "a sanitizer's report is shown, and a C++ library's exceptions work" {
    echo 'int f(int x);' >small.h
    echo 'extern "C" int f(int x) {
        try { throw x; } catch (int y) { int *p = new int[2]; return p[y]; } }' >small.cc
    AFL_QUIET=1 afl-clang-fast++ -O0 -fPIC -shared -fsanitize=address small.cc -o libsmall.so
    build_small
    pack inside '<0> load int = 1; call f ? (<0>)'
    cp in/inside in/again
    afl-showmap -q -r -i in -o maps -- small/harness
    cmp maps/inside maps/again
    pack outside '<0> load int = 2; call f ? (<0>)'
    run -0 small/harness in/inside
    run -134 small/harness in/outside
    contains "$output" 'AddressSanitizer: heap-buffer-overflow'
    contains "$output" 'harness: heap overflow in statement 1, f at libsmall.so'
}

@test "the harness needs only the C library, and keeps its names to itself" {
    local libc
    libc=$(cc -print-file-name=libc.so.6)
    nm -D --defined-only "$libc" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u >theirs
    nm -g --defined-only "${CALLFUZZ%/*}/runtime/harness.o" | awk '{ print $3 }' | sort >ours
    [ "$(comm -23 ours theirs | xargs)" = \
        '__afl_sharedmem_fuzzing __sanitizer_cov_pcs_init __ubsan_on_report callfuzz_callback callfuzz_extras main' ]
    readelf -d "$WORK/harness" | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' >needed
    run -1 grep -vE '^(librough|libc|libm|ld-linux.*)$' needed
}
