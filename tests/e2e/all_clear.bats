# Triage exits 0 only when it has examined every fault, and stores only what it has seen through.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule, and jq's variables.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >own.h <<'END'
#include <stddef.h>
struct options { int level; };
typedef struct reader reader;
reader *reader_open(void);
int reader_parse(reader *in, const struct options *options, const char *data, size_t size);
END
    cat >own.c <<'END'
#include "own.h"
#include <stdlib.h>
reader *reader_open(void) { return SHUT ? NULL : malloc(1); }
int reader_parse(reader *in, const struct options *options, const char *data, size_t size)
{
    if (in && options && data && size && data[0] == 'B' && !FIXED)
        abort();
    return 0;
}
END
    cat >crash.txt <<'END'
<0> call reader_open ()
<1> assert non_null(<0>)
<2> load struct options = {level: 1}
<3> load struct options* = &<2>
<4> load char[] = "Bxxx"
<5> load char* = &<4>
<6> load size_t = len(<4>)
<7> call reader_parse ? (<0>, <3>, <5>, <6>)
END
}

remake() {
    build_library libown.so own.c -DSHUT="${SHUT:-0}" -DFIXED="${FIXED:-0}"
}

# with_crash [BUILD OPTION]...: a campaign whose one fault is saved as afl-fuzz would.
with_crash() {
    remake
    callfuzz build -o work -H own.h -l ./libown.so "$@"
    callfuzz learn work
    rm -rf work/faults
    mkdir -p work/out/default/crashes
    callfuzz pack work crash.txt -o work/out/default/crashes/id:0
}

with_bug() {
    with_crash
    run -1 callfuzz triage work
    finding=$(echo work/findings/*)
}

add_parameter() {
    sed -i 's/size_t size)/size_t size, int flags)/' own.[hc]
    remake
}

# still_counts REASON
still_counts() {
    run -1 callfuzz triage work
    contains "$output" "so it still counts: $1"
    run -1 --separate-stderr callfuzz triage work --json
    holds --arg why "$1" 'length == 1 and (.[0].unchecked | startswith($why))' <<<"$output"
    callfuzz report work
    contains "$(<work/report.html)" "$1"
}

@test "a finding is repaired when a struct grows, and is gone only once it is fixed" {
    with_bug
    cp "$finding/program" before
    sed -i 's/int level;/long verbose; &/' own.h
    remake
    run -1 --separate-stderr callfuzz triage work --json
    holds 'length == 1 and .[0].reproduced and .[0].unchecked == null' <<<"$output"
    cmp before "$finding"/original-*
    run -1 callfuzz run work "$finding/program"

    sed -i 's/int level;/long quiet; &/' own.h
    FIXED=1 remake
    run -0 callfuzz triage work
    contains "$output" "gone  ${finding##*/}"
}

@test "a finding that cannot be repaired counts until its folder is deleted" {
    with_bug
    add_parameter
    still_counts 'it does not fit the present API'
    rm -r "$finding"
    run -0 callfuzz triage work
    [[ ! -e $finding ]]
}

@test "a finding whose program ends before the call is not gone" {
    with_bug
    SHUT=1 remake
    still_counts 'its program does not get through the call of reader_parse'
    remake
    run -1 --separate-stderr callfuzz triage work --json
    holds '.[0].unchecked == null' <<<"$output"
}

@test "but it is if only its own input is now turned down" {
    sed -i 's/reader_open(void)/reader_open(int mode)/; s/SHUT ?/SHUT \&\& mode == 12345 ?/
        s/return \(.*\)malloc(1)/return \1memset(malloc(1), mode == 12345, 1)/
        s/if (in &&/if (in \&\& *(char *)in \&\&/; s/<stdlib.h>/&\n#include <string.h>/' own.[hc]
    sed -i 's/<0> call reader_open ()/<9> load int = 12345; <0> call reader_open (<9>)/' crash.txt
    with_crash
    run callfuzz triage work
    contains "$output" reader_parse-abort
    SHUT=1 remake
    run -0 callfuzz triage work
    contains "$output" 'gone  reader_parse-abort'
}

@test "a finding outlives the loss of its files" {
    with_bug
    rm -r work/out
    rm "$finding/finding.json"
    run -1 callfuzz triage work
    echo junk >"$finding/program"
    run -1 callfuzz triage work
    run -1 callfuzz run work "$finding/program"
    rm "$finding"/program*
    still_counts 'its program cannot be read'
    rm "$finding/finding.json"
    run -2 callfuzz triage work
    contains "$output" "$finding/program"
}

@test "a saved crash that was never examined, and no longer can be, is no all-clear" {
    with_crash
    mkdir work/findings
    callfuzz report work
    contains "$(<work/report.html)" 'Unexamined (1)'
    run ! grep 'found no bug' work/report.html
    FIXED=1 add_parameter
    run -2 --separate-stderr callfuzz triage work --json
    holds 'length == 1 and .[0].verdict == "unexamined" and (.[0].file | endswith("id:0"))
        and (.[0].reason | startswith("it does not fit"))' <<<"$output"
    run -2 callfuzz triage work work/out/default/crashes/id:0
    rm work/out/default/crashes/id:0
    run -0 callfuzz triage work
}

@test "a named program that blocks before its fault is not said to have none" {
    sed -i 's/^reader .reader_open(void) {/#include <unistd.h>\n& if (SHUT) pause();/' own.c
    with_crash
    SHUT=1 remake
    run -2 callfuzz triage work crash.txt
    contains "$output" 'crash.txt: it did not run to its end'
    remake
    run -1 callfuzz triage work crash.txt
}

@test "a compiler that is killed is a failure and leaves no verdict, and a rejected file demotes no bug" {
    printf '#!/bin/sh\n. "%s/mood"\nexec afl-clang-fast "$@"\n' "$PWD" >afl-moody
    chmod +x afl-moody
    : >mood
    with_crash --cc ./afl-moody
    # shellcheck disable=SC2016
    echo 'case "$*" in *-rdynamic*) kill -9 $$ ;; esac' >mood
    run -2 callfuzz triage work
    contains "$output" 'no reproducer can be built'
    [[ -z $(find work/findings -mindepth 1 -type d) ]]

    echo 'case "$*" in *thunks.c*) ! grep -q reader_parse work/.reproduce-*/repro.c || exit 1 ;; esac' >mood
    run -1 --separate-stderr callfuzz triage work --json
    holds '.[0] | .verdict == "bug" and (.reproduction | startswith("it does not compile"))' <<<"$output"

    # Version 1 of the format has demoted bugs too.
    sed -i 's/"bug"/"hardening"/' work/findings/*/finding.json
    : >mood
    run -1 --separate-stderr callfuzz triage work --json
    holds '.[0] | .verdict == "bug" and .reproduced' <<<"$output"
}

@test "a campaign triages as it goes, and steps aside for the user's triage" {
    with_crash
    "$CALLFUZZ" fuzz work -s 1 3>&- &
    local fuzzer=$! found=0 beside=0 ended=0
    eventually 60 compgen -G 'work/findings/*/finding.json' || found=$?
    timeout 60 "$CALLFUZZ" triage work || beside=$?
    kill -INT "$fuzzer"
    wait "$fuzzer" || ended=$?
    [[ "$found $beside $ended" == '0 1 1' ]]
}

@test "faults that the time of a campaign leaves unexamined are no all-clear" {
    with_crash
    mkdir work/findings
    # While the lock is held, no triage gets its turn.
    run -2 flock -o work/findings "$CALLFUZZ" fuzz work -V 2
    contains "$output" "unexamined; run \`callfuzz triage work\`"
    run -1 callfuzz triage work
}

# dial_drivers SCRIPT: the drivers of the fixture's test, as sed changes it.
dial_drivers() {
    sed "$1" "$FIXTURES/drivers/utc-dial.c" >utc-dial.c
    callfuzz drivers -o work -p . -H "$FIXTURES/drivers/dial.h" -l ./libdial.so utc-dial.c
}

# dial_library SCRIPT
dial_library() {
    sed "$1" "$FIXTURES/drivers/dial.c" >dial.c
    build_library libdial.so -I"$FIXTURES/drivers" dial.c
}

@test "a driver's finding follows a new name, and counts when its test changes or stops early" {
    jq -n --arg dir "$PWD" --arg headers "-I$FIXTURES/drivers" \
        '[{directory: $dir, file: "dial.c", arguments: ["cc", $headers, "-c", "dial.c"]}]' >compile_commands.json
    dial_library ''
    dial_drivers ''
    printf 'utc_dial_turn_p\xfa\xce\xf1\xe1b\x01\xfa\xce\xf1\xe1bvolume' >crash
    run -1 callfuzz triage work crash

    dial_drivers s/utc_dial_turn_p/utc_dial_spin_p/
    run -1 --separate-stderr callfuzz triage work --json
    holds '.[0] | .test == "utc_dial_spin_p" and .unchecked == null' <<<"$output"

    dial_library 's/name ? 0 :/name ? 1 :/'
    still_counts 'its test does not get through the call of dial_turn'
    dial_library ''
    dial_drivers 's/utc_dial_turn_p/utc_dial_spin_p/; s/(dial, steps)/(dial, steps * steps + steps + steps)/'
    still_counts 'its test, utc_dial_spin_p, has changed'
    dial_drivers '/dial_turn(/d'
    still_counts 'its test, utc_dial_spin_p, is no longer a driver'
}

@test "a ledger that was cut short is no all-clear" {
    with_crash
    run -1 callfuzz triage work
    rm -r work/findings/*/
    [[ $(tail -n 1 work/findings/.ledger) =~ ^[0-9a-f]{16}\ (.+) ]]
    truncate -s -$((${#BASH_REMATCH[1]} + 1)) work/findings/.ledger
    run -1 callfuzz triage work
    contains "$output" 'Findings: 1 bug'
}
