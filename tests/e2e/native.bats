#!/usr/bin/env bats
# The native back end: a rewritten library behaves as the original, and counts its edges.
# shellcheck disable=SC2030,SC2031 # A test may give `map` another campaign.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local compiler
    cc -c "$FIXTURES/tricky/tricky.s"
    for compiler in g++ clang++; do
        "$compiler" -O2 -s -fPIC -shared "$FIXTURES/tricky/tricky.cc" tricky.o -o "lib$compiler.so"
        callfuzz build -o "$compiler" -H "$FIXTURES/tricky/tricky.h" -l "./lib$compiler.so" --backend native
    done
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    work=$BATS_FILE_TMPDIR/g++
}

# map TEXT: the entries that a program uses, with their counts. It fails if the program faults.
map() {
    echo "$1" >program.txt
    callfuzz pack "$work" program.txt -o program
    afl-showmap -r -q -t 5000 -o map -- "$work/harness" program && cat map
}

@test "data among code, flags, exceptions and function pointers all survive" {
    local name
    mapfile -t names < <(grep -o 'tricky_[a-z_]*(void)' "$FIXTURES/tricky/tricky.h" | grep -v crash)
    for built in "$BATS_FILE_TMPDIR"/{g++,clang++}; do
        for name in "${names[@]}"; do
            echo "$built $name"
            map "<0> call ${name%(*} ? (); <1> load int = 42; assert fatal eq(<0>, <1>)"
        done
        # The harness has three marks, and the rest are edges of the copies.
        (($(map 'call tricky_catches ? ()' | wc -l) > 4))
    done
    run ! map '<0> call tricky_uses_loop ? (); <1> load int = 41; assert fatal eq(<0>, <1>)'
}

@test "each case of a switch has an edge of its own, and a loop has its count" {
    local number
    for number in {0..6}; do
        map "<0> load unsigned char = $number; call tricky_switch ? (<0>)" | cksum
    done >sums
    [[ $(sort -u sums | wc -l) == 7 ]]
    map '<0> call tricky_loops_at_its_start ? ()' | grep ':41$'
    [[ $(map '<0> load unsigned char = 9; call tricky_count (<0>)' | wc -l) -le 3 ]]
}

@test "a fault in a copy has the original's addresses" {
    local name
    for name in tricky_crash tricky_crash_in_a_jump; do
        echo "call $name ? ()" >crash.txt
        callfuzz pack "$work" crash.txt -o crash
        run "$work/harness" crash
        contains "$output" ' at libg++.so+0x'
        [[ $("$work/trace/harness" crash 2>&1) == "$output" ]]
    done
}

@test "no breakpoint is put in data that reads like a comparison" {
    run -0 callfuzz why "$work" tricky_refuses
    contains "$output" 'compared 60 with 77'
}

# first_header FILE TYPE: the index of its first program header of that type.
first_header() {
    readelf -lW "$1" | awk -v type="$2" '$2 ~ /^0x/ { if ($1 == type) { print count + 0; exit } count++ }'
}

# put_relro_first FILE: swaps two program headers, as lld has RELRO's before any note's and GNU ld after.
put_relro_first() {
    local note relro
    note=$((64 + 56 * $(first_header "$1" NOTE))) relro=$((64 + 56 * $(first_header "$1" GNU_RELRO)))
    ((note < relro)) || return 0
    cp "$1" unswapped
    dd if=unswapped of="$1" bs=1 count=56 skip=$relro seek=$note conv=notrunc status=none
    dd if=unswapped of="$1" bs=1 count=56 skip=$note seek=$relro conv=notrunc status=none
}

@test "a library of data alone is left as it is, and a constant table stays constant" {
    echo 'const int numbers[] = {1, 2};' >data.c
    cc -fPIC -shared -nostdlib data.c -o libdata.so
    echo 'int spoil(void);' >spoil.h
    echo 'extern const int numbers[]; const int *const table[] = {numbers};
        int spoil(void) { *(const int *volatile *)table = 0; return 0; }' >spoil.c
    cc -fPIC -shared -Wl,-z,relro,--build-id spoil.c -o libspoil.so
    put_relro_first libspoil.so
    (($(first_header libspoil.so GNU_RELRO) < $(first_header libspoil.so NOTE)))
    callfuzz build -o work -H spoil.h -l ./libspoil.so -l ./libdata.so --backend native
    readelf -l work/trace/lib/libspoil.so | grep GNU_RELRO
    work=work
    run ! map 'call spoil ? ()'
}

@test "a stripped library is fuzzed with no QEMU, and afl-cmin keeps its coverage" {
    cc -O2 -s -fPIC -shared "$ROOT/examples/query.c" -o libquery.so
    local before
    before=$(cksum libquery.so)
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz -o work -H "$ROOT/examples/query.h" -l ./libquery.so -V 120 -s 1
    [[ ! -e work/trace/qemu && $(cksum libquery.so) == "$before" ]]
    callfuzz triage work --json | holds 'any(.verdict == "bug" and .function == "query_parse" and .reproduced)'
    callfuzz status work --json |
        holds '.backend == "native" and .stability == 100 and .edges.covered < .edges.total and .edges.total < 200'
    AFL_ALLOW_TMP=1 afl-cmin -i work/seeds -o few -- work/harness
    # With -C, some versions count into memory that they have not cleared.
    afl-showmap -q -i work/seeds -o all.maps -- work/harness
    afl-showmap -q -i few -o few.maps -- work/harness
    (($(sort -u all.maps/* | wc -l) > 20))
    [[ $(sort -u all.maps/*) == "$(sort -u few.maps/*)" ]]
}

@test "the mutator gets the operands of comparisons" {
    cc -O2 -s -fPIC -shared "$FIXTURES/locks/locks.c" -o liblocks.so
    callfuzz build -o work -H "$FIXTURES/locks/locks.h" -l ./liblocks.so --backend native
    fuzz_until all_have_faulted "$FIXTURES/locks/locks.h"
}

@test "a thread that an untracked call has started counts for the tracked one" {
    echo 'void start(void); int ask(int n);' >pool.h
    echo '#include <pthread.h>
        #include <semaphore.h>
        static sem_t asked, answered; static volatile int number;
        static void *serve(void *unused) {
            for (;;) { sem_wait(&asked); if (number == 7) number = 0; sem_post(&answered); } }
        void start(void) { pthread_t t; sem_init(&asked, 0, 0); sem_init(&answered, 0, 0); pthread_create(&t, 0, serve, 0); }
        int ask(int n) { number = n; sem_post(&asked); sem_wait(&answered); return number; }' >pool.c
    cc -fPIC -shared pool.c -o libpool.so
    callfuzz build -o work -H pool.h -l ./libpool.so --backend native
    work=$PWD/work
    [[ $(map 'call start (); <0> load int = 7; call ask ? (<0>)') != \
        "$(map 'call start (); <0> load int = 8; call ask ? (<0>)')" ]]
}

@test "cases that fall through are told apart, in a library with no note" {
    local number
    echo 'int fall(unsigned char n);' >fall.h
    echo 'volatile int v; int fall(unsigned char n) { switch (n) { case 0: v = 9; case 1: v = 7; case 2: v = 3;
        case 3: v = 8; case 4: v = 1; } return 0; }' >fall.c
    clang -O2 -fPIC -shared -Wl,--build-id=none,-z,relro fall.c -o libfall.so
    callfuzz build -o work -H fall.h -l ./libfall.so --backend native
    work=work
    for number in {0..4}; do
        map "<0> load unsigned char = $number; call fall ? (<0>)" | cksum
    done >sums
    (($(sort -u sums | wc -l) == 5))
}

@test "a library that mostly lacks unwind tables is taken when the back end is asked for" {
    echo 'int fall(unsigned char n);' >fall.h
    echo 'int fall(unsigned char n) { return n > 3 ? n : 0; } __asm__(".text; .fill 9000, 1, 0xc3");' >fall.c
    cc -fPIC -shared fall.c -o libfall.so
    run callfuzz build -o auto -H fall.h -l ./libfall.so
    contains "$output" 'no unwind tables for most of its code (--backend native would'
    callfuzz build -o work -H fall.h -l ./libfall.so --backend native
    work=work
    [[ $(map '<0> load unsigned char = 1; call fall ? (<0>)') != \
        "$(map '<0> load unsigned char = 9; call fall ? (<0>)')" ]]
}
