#!/usr/bin/env bats
# Libraries that are slow or large, and reads that only the exact heap sees.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# The harness imitates the clocks, but not this count of processor time.
WORK='#include <sys/resource.h>
static long used_ms(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
}
static void work(long ms)
{
    for (long end = used_ms() + ms; used_ms() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}'

SAFE='typedef struct safe safe;
safe *safe_open(void);
int safe_parse(safe *self, safe *other, const char *data, size_t size);
void safe_close(safe *self);'

# build_safe OPENING: a library whose bug needs two open objects.
build_safe() {
    build_own "$SAFE" "$WORK
struct safe { char *volatile table; };
safe *safe_open(void) { safe *self = calloc(1, sizeof *self); $1; return self; }
int safe_parse(safe *self, safe *other, const char *data, size_t size)
{
    if (!self || !other || self == other || !data || !size)
        return -1;
    if (data[0] == 'B')
        *(volatile int *)0 = 1;
    return 0;
}
void safe_close(safe *self) { if (self) free(self->table); free(self); }"
}

has_fault() {
    compgen -G "work/faults/$1*" >/dev/null
}

# bare_fuzz_until COMMAND...
bare_fuzz_until() {
    local status=0
    env "${RUN_ANYWHERE[@]}" AFL_CUSTOM_MUTATOR_LIBRARY=work/mutator.so AFL_CUSTOM_MUTATOR_ONLY=1 \
        afl-fuzz -i work/seeds -o work/out -V 150 -s 1 -t 5000 -- work/harness >log 2>&1 3>&- &
    local fuzzer=$!
    eventually 120 "$@" || status=1
    kill "$fuzzer"
    wait "$fuzzer" || true
    return "$status"
}

need() {
    jq -r ".functions.$1.$2" work/needs.json
}

expect_bug() {
    run -1 callfuzz triage work "${@:2}"
    contains "$output" "bug  $1"
    contains "$output" "Findings: 1 bug"
}

@test "a bug behind calls of 100 ms is found" {
    build_safe 'work(100)'
    bare_fuzz_until has_fault safe_parse,null-access
    expect_bug safe_parse-null-access
    (($(need safe_open ms) >= 90))
    [ "$(need safe_parse ms)" = null ]
}

@test "a bug behind two objects of 200 MB is found" {
    build_safe 'self->table = malloc(200 << 20); memset(self->table, 1, 200 << 20)'
    bare_fuzz_until has_fault safe_parse,null-access
    expect_bug safe_parse-null-access
    [ "$(need safe_open mib)" = 200 ]
}

@test "a call of over a second is no hang" {
    build_own 'int derive(void);' "$WORK
int derive(void) { work(1200); return 1; }"
    echo 'call derive ? ()' >derive.txt
    run -0 callfuzz triage work derive.txt
    contains "$output" "did not fault"
    (($(need derive ms) >= 1100))
}

@test "an endless call behind a slow one is a hang" {
    build_own 'int derive(void); int stall(const char *text);' "$WORK
int derive(void) { work(50); return 1; }
int stall(const char *text) { while (*(const volatile char *)text == 'B') continue; return 0; }"
    printf '%s\n' 'call derive ()' '<1> load char[] = "B"' '<2> load char* = &<1>' \
        'call stall ? (<2>)' >stall.txt
    run callfuzz triage work stall.txt
    contains "$output" stall-hang
    [ "$(need stall ms)" = null ]
}

@test "time that a number asks for becomes a range, also in a slow function" {
    build_own 'int stretch(unsigned rounds);' "$WORK
int stretch(unsigned rounds) { work(25 + rounds / 1000); return 1; }"
    has_range() { callfuzz rules work | grep -q 'stretch.*range'; }
    bare_fuzz_until has_range
    (($(need stretch ms) < 50))
}

@test "a function that is slow only past a check gets its time" {
    build_own 'int unlock(const char *data, size_t size);' "$WORK
int unlock(const char *data, size_t size)
{
    if (!data || size < 2 || data[0] != 'K')
        return -1;
    work(80);
    return 0;
}"
    bare_fuzz_until grep -qs seen work/needs.json
    (($(need unlock ms) >= 70))
}

@test "an over-read that adds no coverage is found while fuzzing" {
    build_own 'int peek(const char *data, size_t size);' "
int peek(const char *data, size_t size)
{
    if (!data || size < 1)
        return -1;
    char *volatile block = calloc(1, 5);
    int byte = block[4 + (data[0] == 'B')];
    free(block);
    return byte;
}"
    bare_fuzz_until has_fault peek,heap-overflow
    expect_bug peek-heap-overflow
    run -1 callfuzz run work work/findings/peek-*/program.txt
    contains "$output" 'read at offset 5 of a block of 5 bytes'
}

@test "a record of needs from a newer version is refused, and a damaged one is not" {
    build_own 'int one(void);' 'int one(void) { return 1; }'
    echo '{"version": 1, "functions": {"one": {"ms": -1}, "two": 3}}' >work/needs.json
    run -0 callfuzz run work work/seeds/first-one
    echo '{"version": 2}' >work/needs.json
    run -2 callfuzz run work work/seeds/first-one
    contains "$output" needs.json
}
