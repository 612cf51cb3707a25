# `record`, on a library with a test of its own.
# shellcheck disable=SC2016,SC2154 # A dollar sign starts the words of a rule; bats sets stderr.

load common

LEDGER=$FIXTURES/recorded

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libledger.so "$LEDGER/ledger.c"
    mkdir plain
    gcc -O2 -fPIC -shared "$LEDGER/ledger.c" -o plain/libledger.so
    gcc -O2 "$LEDGER/ledger_test.c" -Lplain -lledger -Wl,-rpath,"$PWD/plain" -pthread -o ledger_test
    callfuzz build -o learned -H "$LEDGER/ledger.h" -l ./libledger.so
    callfuzz learn learned -s 1
    cp -a learned recorded
    callfuzz record recorded -- ./ledger_test >output 2>summary
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    TEST=$BATS_FILE_TMPDIR/ledger_test RECORDED=$BATS_FILE_TMPDIR/recorded
    cp -a "$BATS_FILE_TMPDIR/learned" work
}

# seeds_of FUNCTION [DIR]: the recorded programs that end with it, one to a line.
seeds_of() {
    local seed dir=${2:-$RECORDED}
    for seed in "$dir/seeds/test-$1-"*; do
        callfuzz show "$dir" "$seed" | paste -sd ';'
    done | tee /dev/stderr
}

@test "the test runs as it would, and each program replays" {
    [[ $(<"$BATS_FILE_TMPDIR/output") == 'all passed' ]]
    grep -E 'cut ([0-9]+) distinct programs, of which \1 replay cleanly' "$BATS_FILE_TMPDIR/summary"
    callfuzz run "$RECORDED" "$RECORDED"/seeds/test-*
}

@test "numbers and structs are taken from registers and from the stack" {
    seeds_of ledger_add_entry | grep -F '= {amount: 41, rate: 2.5}' | grep -F 'float = 4'
    seeds_of ledger_total | grep -E 'int = 16;.*long = 600;.*long double = 7.5;'
    seeds_of ledger_note | grep -E '"owed".*int = 987;.*double = 0.5;.*ledger_note \? \((<[0-9]+>, ){4}<'
}

@test "handles and buffers flow between calls, with checks of success and none of values" {
    seeds_of ledger_unpack >programs
    grep -E 'assert non_null\(<2>\).*call ledger_pack \(<2>, .*load size_t = <[0-9]+>;.*ledger_unpack' programs
    grep -E '^<0> load unsigned char\[45\] = "4u9' programs
    seeds_of ledger_read_stream | grep -E 'ledger_open .*assert non_null\(<[0-9]+>\).*const 0;<[0-9]+> assert eq'
    seeds_of ledger_audit >programs
    grep -E '= 1234567;.*ledger_unlock' programs
    run ! grep -E 'assert eq|fatal|ledger_step' programs
}

@test "the library's own calls are left out, and a run of calls becomes a loop" {
    seeds_of ledger_add | wc -l | grep -x 1
    seeds_of ledger_step | grep -E 'repeat 299 '
}

@test "files, callbacks and writes to fields are captured" {
    seeds_of ledger_open | grep -E '"head\|from a file";<1> file read <0>'
    seeds_of ledger_read_stream | grep -E '= "from a file";<[0-9]+> file read <[0-9]+> as stream'
    seeds_of ledger_read_from | grep -E '= "from a callback";.*callback reads'
    seeds_of ledger_set_check | grep -E 'int = 55;.*callback returns'
    seeds_of ledger_feed_run | grep -E 'ledger_feed_init .*"fed bytes".*update <0>\[next\].*= len\(.*\[next_len\].*= 3;.*\[scale\]'
}

@test "a recording teaches lengths and order, and drops the rules that it breaks" {
    printf '%s // fault: seen\n' 'func ledger_audit[$1] = $range(0, 10)' 'func ledger_add_entry[$0] = $null' \
        'func ledger_feed_run[$0] = $init_with(ledger_feed_clear, 0)' >>work/learned.rules
    echo 'func ledger_total[$5] = $range(0, 10)' >work/user.rules
    callfuzz record work -- "$TEST"
    callfuzz rules work --json >rules.json
    jq -r '.[] | select(.source == "test").text' rules.json | tee taught
    grep -Fx 'func ledger_audit[$1] = $range(0, 5001)' taught
    grep -Fx 'func ledger_add_all[$3] = $len($1)' taught
    grep -Fx 'func ledger_feed_run[$0] = $init_with(ledger_feed_init, 0)' taught
    holds 'map(.text) | index("func ledger_add_entry[$0] = $null") == null and index("func ledger_total[$5] = $range(0, 10)")' rules.json
    grep -Fx 'ctx ledger_audit[$0] <- ledger_unlock ? // test: without it, the call covers other code' "$RECORDED/learned.rules"
}

@test "a campaign gets from a recorded seed to a bug that it could not reach" {
    rm -r work
    cp -a "$RECORDED" work
    echo 'func_target ledger_unpack' >work/user.rules
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 120 -s 1
    contains "$output" ledger_unpack-abort
}

@test "make's children are recorded, and input, output and status pass through" {
    printf 'check:\n\t@cat\n\t@%s\n\t@echo to the side >&2; exit 7\n' "$TEST" >Makefile
    mkdir scratch
    TMPDIR=$PWD/scratch run -2 --separate-stderr callfuzz record work -- make -s check <<<'typed'
    [[ $output == $'typed\nall passed' && $stderr == 'to the side'*'Kept '* && $stderr != *callfuzz:* ]]
    seeds_of ledger_unpack work | grep ledger_pack
    rmdir scratch
    run -139 callfuzz record work -- sh -c '"$0"; kill -SEGV $$' "$TEST"
}

@test "a test with the library inside is recorded once it has padding" {
    gcc -O2 "$LEDGER"/ledger{_test,}.c -pthread -o inside
    run -2 callfuzz record work -- ./inside
    contains "$output" 'all passed'
    contains "$output" '-fpatchable-function-entry=16'
    for compiler in gcc clang; do
        rm -f work/seeds/test-*
        "$compiler" -O0 -fpatchable-function-entry=16 -include "$LEDGER/ledger.c" "$LEDGER/ledger_test.c" -pthread -o inside
        callfuzz record work -- ./inside
        seeds_of ledger_unpack work | grep ledger_pack
        seeds_of ledger_add work | wc -l | grep -x 1
    done
}

@test "a test under ASan is recorded, and junk brings no environment into a seed" {
    cat >junk.c <<'END'
#include "ledger.h"
#include <stdlib.h>
int main(void)
{
    struct ledger_feed feed = {(const unsigned char *)getenv("SECRET"), 7, 1, 0};
    ledger_feed_init(&feed);
    return 0;
}
END
    gcc -fsanitize=address -I"$LEDGER" junk.c "$BATS_FILE_TMPDIR/plain/libledger.so" -o junk
    SECRET=hunter2 ASAN_OPTIONS=detect_leaks=0 callfuzz record work -- ./junk
    seeds_of ledger_feed_init work >programs
    grep ledger_feed_init programs
    run ! grep hunter2 programs
}

@test "a jump out of a call, a fork and a low limit on descriptors lose no call" {
    cat >odd.c <<'END'
#include "ledger.h"
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>
static jmp_buf out;
static void jump(void) { longjmp(out, 1); }
static void deep(ledger *book) { volatile char pad[4096]; pad[0] = 0; ledger_add(book, 4242 + pad[0]); }
int main(void)
{
    ledger *book = ledger_new("book.txt");
    ledger_set_check(book, (ledger_check_fn)ledger_unpack);
    if (ledger_get_check(book) != (ledger_check_fn)ledger_unpack) return 1;
    ledger_set_check(book, NULL);
    if (!setjmp(out)) ledger_fail(jump);
    deep(book);
    if (!fork()) { ledger_add(book, 1234567 - 4242); ledger_unlock(book); _exit(0); }
    wait(NULL);
    return ledger_audit(book, 1) != -1;
}
END
    gcc -I"$LEDGER" odd.c "$BATS_FILE_TMPDIR/plain/libledger.so" -o odd
    echo 'not for a seed' >book.txt
    printf 'ulimit -n 100\n./odd\n' >script
    chmod +x script
    callfuzz record work -- ./script
    seeds_of ledger_unlock work | grep -E '"book.txt".*= 4242;.*= 1230325;'
    seeds_of ledger_audit work >programs
    run ! grep ledger_unlock programs
}

@test "every call is kept or left out for a reason, which is given by function" {
    cat >losses.c <<'END'
#include "ledger.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static ledger *other;
static int jumps_back(int amount) { return ledger_step(other); }
static int calls_back(int amount) { return ledger_step(other) > 0; }
int main(void)
{
    static const int amounts[] = {1, 2, 3};
    ledger *book = ledger_new("book");
    other = ledger_new("other");
    ledger_set_check(book, jumps_back);
    ledger_add(book, 1);
    ledger_set_check(book, calls_back);
    ledger_add_all(book, amounts, 77, 3);
    ledger_unlock(calloc(1, 64));
    for (int i = 0; i < 5; i++) ledger_get_check(book);
    if (!fork()) { for (int i = 0; i < 50000; i++) ledger_audit(other, i); _exit(0); }
    wait(NULL);
    ledger_feed_clear(&(struct ledger_feed){0});
    ledger_free(book);
    puts("done");
    return 7;
}
END
    gcc -O2 -I"$LEDGER" losses.c "$BATS_FILE_TMPDIR/plain/libledger.so" -o losses
    echo 'func_exclude ledger_free' >work/user.rules
    run -7 --separate-stderr callfuzz record work --json -- ./losses
    [[ $stderr == *done* ]]
    jq '.functions | map({(.function): del(.function)}) | add' <<<"$output" | tee functions
    holds '.ledger_step == {calls: 4, kept: 0, left_out: {in_callback: 4}}
        and .ledger_unlock == {calls: 1, kept: 0, left_out: {unknown_handle: 1}}
        and .ledger_get_check == {calls: 5, kept: 1, left_out: {repeated: 4}}
        and .ledger_free.left_out == {not_tracked: 1}
        and .ledger_add.calls == 1 and .ledger_feed_clear.calls == 1 and .ledger_feed_init == null
        and .ledger_audit.calls == 50000 and .ledger_audit.left_out.frequent > 49000' functions
    run -7 --separate-stderr callfuzz record work -- ./losses
    [[ $output == 'done' ]]
    contains "$stderr" $'1  It has a handle that no recorded call gave:\n           ledger_unlock (1)\n'
    contains "$stderr" $'4  A callback made it, inside another call:\n           ledger_step (4)\n'
}

@test "the library's calls of itself are not taken for a callback's" {
    callfuzz record work --json -- "$TEST" >all
    holds 'all(.functions[]; .left_out.in_callback == null)
        and .recorded == ([.functions[] | .calls - (.left_out.frequent // 0)] | add)' all
}

@test "no command, a missing one and a failed one each get their cause" {
    run -2 callfuzz record work
    contains "$output" 'no test is given'
    run -2 callfuzz record work -- ./missing
    contains "$output" 'cannot run ./missing'
    run -2 callfuzz record work -- false
    contains "$output" 'and failed'
}
