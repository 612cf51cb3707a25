# What befalls a long campaign: kills, a full disk, a new version of the library, another system.
# shellcheck disable=SC2154 # start_fuzz sets `fuzzer`, and `run` sets `stderr`.

load common
load campaigns

assert_all_is_whole() {
    callfuzz run work work/out/*/queue/id* work/seeds/* >/dev/null
    [[ ! -d work/witnesses ]] || run -1 callfuzz run work work/witnesses/*
    [[ -z $(find work -name '.partial-*' -o -name '.reproduce-*') ]]
    run -0 --separate-stderr callfuzz rules work --json
    [[ -z $stderr ]]
}

# Runs a script from standard input with mounts of its own, which nothing else sees.
with_own_mounts() {
    CALLFUZZ=$CALLFUZZ unshare --map-root-user --mount bash -ex
}

need_own_mounts() {
    mkdir probe
    with_own_mounts <<<'mount -t tmpfs none probe' || skip 'it needs a private mount namespace'
}

# build_version DECLARATIONS DEFINITIONS
build_version() {
    printf '%s\n' 'typedef struct box box; box *box_new(void); int box_get(box *b, int n);' \
        "$1" >box.h
    printf '%s\n' '#include "box.h"' '#include <stdlib.h>' 'struct box { volatile int n; };' \
        'box *box_new(void) { return calloc(1, sizeof(box)); }' \
        'int box_get(box *b, int n) { if (b && n > 5) b->n++; return n; }' "$2" >box.c
    build_library libbox.so box.c
    callfuzz build -o work -H box.h -l ./libbox.so
}

# enqueue NAME STATEMENT...
enqueue() {
    printf '%s\n' "${@:2}" >"$1.txt"
    callfuzz pack work "$1.txt" -o "$1"
    cp "$1" "work/out/default/queue/id:9,$1"
}

queued_text() {
    callfuzz show work work/out/default/queue/*"$1"
}

@test "when callfuzz is killed its instances stop, and the next run resumes at once" {
    start_fuzz -j 2
    await_fuzzing work/out/default{,-2}
    note_belongings
    kill -KILL "$fuzzer"
    run -0 load_only -j 2
    contains "$output" 'Resuming with a queue of'
    assert_nothing_is_left
}

@test "an afl-fuzz that is killed leaves no shared memory, and the other is stopped" {
    start_fuzz -j 2
    await_fuzzing work/out/default{,-2}
    note_belongings
    kill -KILL "$(figure work/out/default-2 fuzzer_pid)"
    local status=0
    wait "$fuzzer" || status=$?
    ((status == 2))
    contains "$(<log)" 'instance default-2: afl-fuzz ended on a signal'
    assert_nothing_is_left
}

@test "killing everything, at one moment after another, loses no coverage and no rule" {
    callfuzz fuzz work -j 2 --afl '-E 5000'
    coverage work/out/default-2/queue >before
    learned_in work | grep non_null >rules
    local delay victims each
    for delay in 0.02 0.05 0.1 0.15 0.2 0.3 0.5 0.9; do
        start_fuzz -j 2
        sleep "$delay"
        kill -STOP "$fuzzer"
        mapfile -t victims < <(pgrep -P "$fuzzer")
        kill -KILL "${victims[@]}" "$fuzzer"
        wait "$fuzzer" || true
        for each in "${victims[@]}"; do
            eventually 30 has_ended "$each"
            segments_made_by "$each" | awk '{ print $2 }' | xargs -r -n 1 ipcrm -m
        done
    done
    mkdir -p work/.reproduce-abcdef/inner
    touch "work/seeds/.partial-$fuzzer"
    load_only -j 2
    assert_all_is_whole
    covers work/out/default-2/queue before
    [[ -z $(learned_in work | comm -13 - rules) ]]
}

@test "a program that version 0.1.0 was trimming when it was killed comes back" {
    start_fuzz
    await_fuzzing work/out/default
    kill -KILL "$(figure work/out/default fuzzer_pid)"
    wait "$fuzzer" || true
    # What its trimming leaves after deleting a file, and after beginning the new one.
    local queue=(work/out/default/queue/id*) name
    mkdir -p work/out/.spares/default
    for name in "${queue[@]:0:2}"; do
        cksum <"$name"
        mv "$name" work/out/.spares/default/
    done | sort >lost
    printf '\317FZ' >"${queue[1]}"
    : >work/out/default/queue/id:999999
    run -0 load_only
    [[ $output != *'set aside'* && -z $(inputs work/out/default/queue | comm -13 - lost) ]]
    assert_all_is_whole
}

@test "a full disk is named, and once there is room the campaign goes on with all that it had" {
    need_own_mounts
    callfuzz fuzz work --afl '-E 2000'
    coverage work/out/default/queue >before
    learned_in work | grep non_null >rules
    mv work outside
    mkdir work
    with_own_mounts <<'END'
        mount -t tmpfs -o size=32m none work
        cp -a outside/. work
        rm work/out/default/fuzzer_stats
        "$CALLFUZZ" fuzz work -j 2 -V 60 >during 2>&1 &
        timeout 60 sh -c 'until test -s work/out/default/fuzzer_stats; do sleep 0.02; done'
        while kill -0 $!; do cat /dev/zero >>work/ballast || sleep 0.05; done 2>/dev/null
        wait $! || test $? = 2
        "$CALLFUZZ" fuzz work -j 2 -V 60 >at-start 2>&1 || test $? = 2
        rm work/ballast
        cp -a work after
END
    contains "$(<during)" 'the disk that holds work is full'
    contains "$(<at-start)" 'the disk that holds work is full'
    rmdir work
    mv after work
    load_only -j 2
    assert_all_is_whole
    covers work/out/default/queue before
    [[ -z $(learned_in work | comm -13 - rules) ]]
}

@test "after a rebuild, programs are repaired or set aside, and come back with their functions" {
    rm -r work
    local old=('struct size { int w; }; int area(struct size s); box *box_old(void);
        int box_gone(box *b); void box_set(box *b, int n);'
        'int area(struct size s) { return s.w > 3 ? s.w : 0; } box *box_old(void) { return box_new(); }
        int box_gone(box *b) { return b ? b->n : 0; } void box_set(box *b, int n) { if (b) b->n = n; }')
    build_version "${old[@]}"
    load_only
    local start=('<0> call box_new ()' '<1> assert non_null(<0>)' '<2> load int = 4242')
    enqueue untouched "${start[@]}" '<3> call box_get ? (<0>, <2>)'
    enqueue loses-a-call "${start[@]}" '<3> call box_gone (<0>)' '<4> call box_get ? (<0>, <2>)'
    enqueue new-argument "${start[@]}" '<3> call box_get (<0>, <2>)' '<4> call box_set ? (<0>, <2>)'
    enqueue new-field '<0> load struct size = {w: 77}' '<1> call area ? (<0>)'
    enqueue loses-all '<0> call box_old ()' '<1> load int = 1' '<2> call box_get ? (<0>, <1>)'
    cp loses-a-call work/seeds/mine
    inputs work/out/default/queue >before

    build_version 'struct size { long h; int w; }; int area(struct size s); int added(int n);
        void box_set(box *b, int n, int more);' \
        'int area(struct size s) { return s.w > 3 ? s.w : 0; } int added(int n) { return n ? 2 : n; }
        void box_set(box *b, int n, int more) { if (b) b->n = n ^ more; }'
    run -0 load_only
    [[ $output =~ ([0-9]+)' repaired, '([0-9]+)' set aside' ]]
    ((BASH_REMATCH[1] >= 4 && BASH_REMATCH[2] >= 1))
    assert_all_is_whole
    cmp untouched work/out/default/queue/*untouched
    [[ $(queued_text loses-a-call) == *4242*'box_get ?'* && $(queued_text loses-a-call) != *gone* ]]
    [[ $(queued_text new-argument) == *4242*'box_get ?'* && $(queued_text new-argument) != *box_set* ]]
    contains "$(queued_text new-field)" 'w: 77'
    contains "$(callfuzz show work work/seeds/mine)" 4242
    [[ ! -e work/seeds-rejected ]]
    cksum work/out/default/queue/id* work/set-aside/* | cut -d ' ' -f 1,2 | sort -u >kept
    [[ -z $(comm -13 kept before) ]]
    callfuzz status work --json | holds '.functions.not_reached == []'
    run -0 load_only
    [[ $output != *repaired* ]]

    build_version "${old[@]}"
    run -0 load_only
    contains "$output" 'taken back'
    [[ -z $(inputs work/out/default/queue | comm -13 - before) ]]
}

@test "a campaign whose whole queue is set aside starts again from its seeds" {
    load_only
    build_version '' ''
    run -0 load_only
    contains "$output" ' 0 repaired'
    callfuzz status work --json | holds '.functions.reached == 2'
}

@test "a core pattern and a governor that afl-fuzz refuses need no change" {
    need_own_mounts
    echo '|/bin/false' >pattern
    # Only afl-fuzz's view of these is changed.
    with_own_mounts <<'END'
        mount --bind pattern /proc/sys/kernel/core_pattern
        mount -t tmpfs none /sys/devices/system/cpu/cpu0
        cpu=/sys/devices/system/cpu/cpu0/cpufreq
        mkdir $cpu
        echo powersave >$cpu/scaling_governor
        echo 1 >$cpu/scaling_min_freq
        echo 2 >$cpu/scaling_max_freq
        fuzz() { "$CALLFUZZ" fuzz work --afl '-E 1' 2>&1; }
        AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=0 fuzz >core || test $? = 2
        AFL_SKIP_CPUFREQ=0 fuzz >governor || test $? = 2
        fuzz
        grep -x powersave $cpu/scaling_governor
END
    contains "$(<core)" 'echo core'
    contains "$(<governor)" 'AFL_SKIP_CPUFREQ'
    [[ $(<pattern) == '|/bin/false' ]]
}

@test "a triage that is stopped or killed in the middle of a finding makes it whole the next time" {
    callfuzz build -o work -H "$ROOT/examples/query.h" -l "$BATS_FILE_TMPDIR/libquery.so"
    printf '%s\n' '<0> load char[] = [97, 61, 37]' '<1> load char* = &<0>' '<2> load size_t = 3' \
        '<3> call query_parse ? (<1>, <2>)' >crash.txt
    cp -a work calm
    local signal deadline
    for signal in TERM KILL; do
        "$CALLFUZZ" triage work crash.txt 3>&- &
        deadline=$((SECONDS + 60))
        until compgen -G 'work/.reproduce-*' >/dev/null; do
            ((SECONDS < deadline))
        done
        kill -"$signal" $!
        wait $! || true
        [[ $signal == KILL || -z $(find work -name '.reproduce-*') ]]
    done
    callfuzz triage calm crash.txt --json >calm.json || (($? == 1))
    callfuzz triage work crash.txt --json >work.json || (($? == 1))
    holds -s 'map(map([.id, .verdict, .reproduced])) | .[0] == .[1] and .[0][0][2]' calm.json work.json
    grep -q query_parse "$(jq -r '.[0].reproducer' work.json)"
}

@test "a callfuzz from elsewhere builds the campaign again, though the old one is still there" {
    mkdir other
    cp -r "$CALLFUZZ" "$(dirname "$CALLFUZZ")/runtime" other
    run -0 other/callfuzz triage work
    contains "$output" 'Building again, as callfuzz has changed.'
    run -0 other/callfuzz triage work
    [[ $output != *'Building again'* ]]
}

@test "a full disk is named by every verb, also where only the linker has met it" {
    need_own_mounts
    mv work outside
    mkdir work
    cp "$BATS_FILE_TMPDIR/libquery.so" other.so
    with_own_mounts <<'END'
        mount -t tmpfs -o size=32m none work
        cp -a outside/. work
        fallocate -l $(($(df -B1 --output=avail work | tail -n 1) - 100000)) work/ballast
        "$CALLFUZZ" diff work -l ./other.so 2>linking || test $? = 2
        "$CALLFUZZ" diff work 2>misused || test $? = 2
END
    contains "$(head -n 1 linking)" 'the disk that holds work is full; make room'
    [[ $(<misused) == 'callfuzz: no other build is given; name it with -l' ]]
    run -2 callfuzz pack outside outside/seeds/pilot-peek*0 -o /dev/full
    contains "${lines[0]}" 'a disk is full; make room'
}

@test "a harness or a mutator that a copy has cut short is built again" {
    local part
    for part in harness mutator.so; do
        truncate -s 5000 work/$part
        run -0 callfuzz status work
        contains "$output" "Building again, as its $part is damaged."
    done
    run -0 --separate-stderr callfuzz status work
    [[ -z $stderr ]]
}
