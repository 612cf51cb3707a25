# What `fuzz` does with its time: the backlog of a long queue, and runs that never really looked.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    export AFL_NO_AFFINITY=1
    instance=work/out/default fuzzer=
}

teardown() {
    [[ -z $fuzzer ]] || kill "$fuzzer" 2>/dev/null || true
}

# Prints a C function `work` that spins for so many milliseconds. The harness fakes other clocks.
spinner() {
    cc -xc - -o ticks <<<'#include <stdio.h>
        #include <unistd.h>
        int main(void) { unsigned long long start = __builtin_ia32_rdtsc(); usleep(100000);
                         printf("%llu", (__builtin_ia32_rdtsc() - start) / 100); }'
    echo "static void work(void) { unsigned long long start = __builtin_ia32_rdtsc();
          while (__builtin_ia32_rdtsc() - start < $(./ticks)ULL * $1) {} }"
}

# 100 functions of 8 ms each, which is more than afl-fuzz is given to start with in a short run.
build_wide() {
    build_own "$(printf 'int wide_%d(void);\n' {1..100})" \
        "$(spinner 8; printf 'int wide_%d(void) { work(); return 1; }\n' {1..100})"
}

assert_queue_has_every_function() {
    [[ ! -e $instance/callfuzz_backlog ]]
    callfuzz status work --json | holds '.functions.reached == 100'
}

# Prints a folder with an afl-fuzz that ends at once.
idle_afl_fuzz() {
    install -D /bin/true idle/afl-fuzz
    echo "$PWD/idle"
}

# pack_call FILE FUNCTION NUMBER
pack_call() {
    printf '<0> load int = %d\n<1> call %s ? (<0>)\n' "$3" "$2" >call.txt
    callfuzz pack work call.txt -o "$1"
}

# build_drivers DEFINITION: of `int share(int among)`, which a test calls with 3 and another with 4.
build_drivers() {
    echo 'int share(int among);' >own.h
    build_library libown.so -xc - <<<"$1"
    printf '%s\n' '#include "own.h"' 'int utc_three(void) { share(3); return 0; }' \
        'int utc_four(void) { share(4); return 0; }' >utc-own.c
    jq -n '[{directory: env.PWD, file: "utc-own.c", arguments: ["cc", "-c", "utc-own.c"]}]' >compile_commands.json
    callfuzz drivers -o work -p . -H own.h -l ./libown.so utc-own.c
}

@test "afl-fuzz starts with a part of many seeds, the user's first, and none is lost" {
    build_wide
    printf '<0> call wide_7 ()\n<1> call wide_9 ? ()\n' >work/seeds/zz.txt
    run -0 callfuzz fuzz work -V 1
    [[ $output =~ 'starts with '([0-9]+)', and takes in the other '([0-9]+) ]]
    ((BASH_REMATCH[1] + BASH_REMATCH[2] == 101 && BASH_REMATCH[1] < 40))
    contains "$output" 'the next run starts with those'
    compgen -G "$instance/queue/id:0*orig:zz.bin"
    assert_queue_has_every_function

    # The next run begins with those that this one did not get to.
    local waiting=("$instance"/queue/id:new*)
    run -0 callfuzz fuzz work -V 1
    contains "$output" 'Took in 0 new programs'
    compgen -G "$instance/queue/id:0*,orig:${waiting[0]##*,orig:}"
    assert_queue_has_every_function
}

@test "a kill while programs wait in the backlog loses none" {
    build_wide
    "$CALLFUZZ" fuzz work -V 2 >log 2>&1 3>&- &
    fuzzer=$!
    eventually 60 grep -qs command_line "$instance/fuzzer_stats"
    kill -KILL "$(awk '$1 == "fuzzer_pid" { print $3 }' "$instance/fuzzer_stats")"
    wait "$fuzzer" || true
    compgen -G "$instance/callfuzz_backlog/id:*"
    callfuzz status work --json | holds '.functions.reached == 100'
    callfuzz fuzz work -V 1
    assert_queue_has_every_function
}

@test "a program that faults is triaged, though afl-fuzz had no time for it" {
    build_own 'int calm(int n); int wild(int n);' 'int calm(int n) { return n; }
        int wild(int n) { return *(volatile int *)8 + n; }'
    callfuzz learn work
    rm -r work/faults
    PATH=$(idle_afl_fuzz):$PATH run -1 callfuzz fuzz work -V 1 --fail-on unconfirmed
    contains "$output" 'unconfirmed  wild-'
}

@test "each program of the backlog is run, and stays in the queue whether it adds anything or not" {
    # No mutation would guess these numbers, nor learn them from a comparison.
    build_own 'int gate(int n);' 'static volatile int seen;
        int gate(int n) { unsigned hash = (unsigned)n * 2654435761U; hash ^= hash >> 15;
            if (hash == ((1234567 * 2654435761U) ^ (1234567 * 2654435761U) >> 15)) seen++;
            if (hash == ((7654321 * 2654435761U) ^ (7654321 * 2654435761U) >> 15)) abort();
            return 0; }'
    callfuzz fuzz work --afl '-E 1'
    mkdir "$instance/callfuzz_backlog"
    pack_call novel gate 1234567
    pack_call dull gate 55555
    cp novel "$instance/callfuzz_backlog/id:new1"
    cp dull "$instance/callfuzz_backlog/id:new2"
    pack_call "$instance/callfuzz_backlog/id:new3" gate 7654321
    AFL_AUTORESUME=1 AFL_CUSTOM_MUTATOR_ONLY=1 AFL_DISABLE_TRIM=1 bare_afl_fuzz work -V 2 >/dev/null
    [[ ! -e $instance/callfuzz_backlog && ! -e $instance/queue/id:new1 ]]
    cmp novel "$instance"/queue/*op:backlog*
    cmp dull "$instance/queue/id:old2"
    compgen -G 'work/faults/gate,*'
}

@test "a library whose calls all block is no success, though an earlier version was" {
    build_own 'int take(int n);' 'int take(int n) { return n > 3; }'
    run -0 callfuzz fuzz work -V 1
    build_own 'int take(int n);' '#include <unistd.h>
        int take(int n) { return pause() + n; }'
    run -2 callfuzz fuzz work -V 1
    [[ $output == *'nothing was really fuzzed'*'programs blocked'*--init* ]]
}

@test "nor is one that can only be opened and closed" {
    build_own 'typedef struct link link_t; link_t *link_open(void); void link_close(link_t *l);
        int link_send(link_t *l, int n);' '#include <unistd.h>
        struct link { int n; }; link_t *link_open(void) { return calloc(1, sizeof(link_t)); }
        void link_close(link_t *l) { free(l); }
        int link_send(link_t *l, int n) { return l ? pause() + n : -1; }'
    run -2 callfuzz fuzz work -V 2
    contains "$output" 'Reached 2 of 3'
    [[ $output == *'nothing was really fuzzed'*'programs blocked'* ]]
}

@test "nor is one whose calls all exit" {
    build_own 'int take(int n);' 'int take(int n) { exit(n > 3); }'
    run -2 callfuzz fuzz work -V 1
    [[ $output == *'nothing was really fuzzed'*'end the process'* ]]
}

@test "one function that blocks, or calls that take 100 ms, do not fail a run" {
    build_own 'int derive(int n); int await(int n);' "#include <unistd.h>
        $(spinner 100)
        int derive(int n) { work(); return n; } int await(int n) { return pause() + n; }"
    run -0 callfuzz fuzz work -V 5
    contains "$output" 'Reached 1 of 2'
}

@test "a run that stops before it has fuzzed is no success, for programs and for drivers" {
    build_own 'int take(int n);' 'int take(int n) { return n > 3; }'
    run -0 callfuzz fuzz work -V 1
    PATH=$(idle_afl_fuzz):$PATH run -2 callfuzz fuzz work -V 1
    contains "$output" 'this run ended after 0 new programs'

    rm -r work
    build_drivers 'int share(int among) { return among > 3; }'
    run -0 callfuzz fuzz work -V 1
    PATH=$(idle_afl_fuzz):$PATH run -2 callfuzz fuzz work -V 1
    contains "$output" 'this run ended after 0 new inputs'
}

@test "a driver's input that crashes while afl-fuzz starts is kept as a crash" {
    build_drivers 'int share(int among) { unsigned hash = (unsigned)among * 2654435761U;
        return (hash ^ hash >> 15) == ((0x12345678 * 2654435761U) ^ (0x12345678 * 2654435761U) >> 15)
            ? *(volatile int *)8 : 0; }'
    printf 'utc_three\xfa\xce\xf1\xe1n\x78\x56\x34\x12' >work/seeds/mine
    run callfuzz fuzz work -V 1
    cmp work/seeds/mine "$instance"/crashes/id*
}
