# The verbs `fuzz` and `status` under the real afl-fuzz, on the example library.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libquery.so "$ROOT/examples/query.c"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    header=$ROOT/examples/query.h library=$BATS_FILE_TMPDIR/libquery.so fuzzer=
    # `fuzz` has to do without the settings of whoever runs the tests.
    unset "${!AFL_@}"
}

teardown() {
    [[ -z $fuzzer ]] || kill "$fuzzer" 2>/dev/null || true
}

build() {
    callfuzz build -o work -H "$header" -l "$library" "$@"
}

# The checksums of the inputs in the given folders.
inputs() {
    find "$@" -maxdepth 1 -name 'id:*' -exec cksum {} + | cut -d ' ' -f 1,2 | sort -u
}

fuzz_in_background() {
    "$CALLFUZZ" fuzz work -V 300 >log 2>&1 3>&- &
    fuzzer=$!
    eventually 60 grep -qs command_line work/out/default/fuzzer_stats
}

assert_planted_bug_found() {
    local crashes=(work/out/default/crashes/id*)
    run -1 callfuzz run work "${crashes[0]}"
    contains "$output" query_parse
    contains "$output" %
}

# An afl-fuzz that stops straight after loading, and so leaves its queue as it found it.
load_only() {
    callfuzz fuzz work --afl '-E 1'
}

write_program() {
    printf '<0> load char[] = "%s"\n<1> load char* = &<0>\n<2> call query_new ()\n' "$2" >"$1"
    printf '<3> assert non_null(<2>)\n<4> call query_add ? (<2>, <1>, <1>)\n' >>"$1"
}

@test "one command goes from a header to the planted bug, and a resume keeps it" {
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz -o work -H "$header" -l "$library" -V 240 -s 1
    contains "$output" 'Findings: 1 bug,'
    contains "$output" /repro.c
    assert_planted_bug_found
    local found
    found=$(inputs work/out/default/crashes)

    run -1 load_only
    contains "$output" 'Resuming with a queue of'
    [[ $(inputs work/out/default/crashes.*) == "$found" ]]
    status_is '.crashes >= 1'
}

@test "a bare afl-fuzz finds the planted bug" {
    build
    AFL_BENCH_UNTIL_CRASH=1 bare_afl_fuzz work -V 240 -s 1
    assert_planted_bug_found
}

@test "status works before, during and after fuzzing, which refuses a rival and stops on SIGINT" {
    build --skip query_parse
    status_is '.backend == "afl" and .functions.reached == 0 and .executions == 0 and .queue == 0
        and .executions_per_second == 0 and .stability == 100 and .edges.covered_by_seeds > 0'

    fuzz_in_background
    eventually 60 status_is '.functions.reached == 7 and .executions > 0'
    run -2 callfuzz fuzz work -V 1
    contains "$output" 'is in use'

    local afl
    afl=$(awk '$1 == "fuzzer_pid" { print $3 }' work/out/default/fuzzer_stats)
    kill -INT "$fuzzer"
    wait "$fuzzer"
    run ! kill -0 "$afl"
    contains "$(<log)" 'Reached 7 of'
    contains "$(<log)" 'Findings: 0 bugs'
    status_is ".queue == $(find work/out/default/queue -maxdepth 1 -type f | wc -l)
        and .executions == $(awk '$1 == "execs_done" { print $3 }' work/out/default/fuzzer_stats)
        and .executions_per_second > 0 and .stability == 100 and .functions.not_reached == []
        and .edges.covered <= .edges.total and .map.used > .edges.covered"
}

@test "after SIGKILL to afl-fuzz, no harness or scratch folder stays" {
    build --skip query_parse
    fuzz_in_background
    local afl harness scratch status=0
    afl=$(awk '$1 == "fuzzer_pid" { print $3 }' work/out/default/fuzzer_stats)
    harness=$(pgrep -o -P "$afl")
    scratch=$(readlink "/proc/$harness/cwd")
    contains "$scratch" /callfuzz-

    kill -KILL "$afl"
    wait "$fuzzer" || status=$?
    ((status == 2))
    contains "$(<log)" 'afl-fuzz ended on a signal'
    # It goes only once every process of that harness has.
    eventually 30 test ! -e "$scratch"
}

@test "a terminal gets AFL++'s screen, and then the summary" {
    build --skip query_parse
    run -0 script -qec "'$CALLFUZZ' fuzz work -V 2" /dev/null
    contains "$output" 'process timing'
    contains "${output##*process timing}" 'Reached '
}

@test "status counts only tracked calls that return and have their handle, and adds instances up" {
    build
    mkdir -p work/out/{a,b}/queue
    write_program good key
    printf '<0> load query* = null\n<1> call query_count ? (<0>)\n' >no-handle
    printf '<0> load char[] = [97, 61, 37]\n<1> load char* = &<0>\n<2> load size_t = 3\n%s\n' \
        '<3> call query_parse ? (<1>, <2>)' >faulting
    run -1 callfuzz run work faulting
    callfuzz pack work good -o work/out/a/queue/id:0
    callfuzz pack work no-handle -o work/out/a/queue/id:1
    callfuzz pack work faulting -o work/out/b/queue/id:0
    echo junk >work/out/b/queue/id:1
    local figures='start_time : 1\nexecs_done : %d\nexecs_per_sec : %s\nedges_found : %d\nvar_byte_count : %d\n'
    # shellcheck disable=SC2059 # It is a format.
    printf "$figures" 100 1.5 60 0 >work/out/a/fuzzer_stats
    # shellcheck disable=SC2059
    printf "$figures" 200 2.25 40 5 >work/out/b/fuzzer_stats

    status_is '.functions.total == 8 and .functions.reached == 1 and .queue == 4
        and (.functions.not_reached | length == 7 and index("query_add") == null)
        and .executions == 300 and .executions_per_second == 3.75 and .stability == 95'
    run -0 callfuzz status work
    contains "$output" '1 of 8 reached'
    contains "${output#*Not reached:}" query_count
}

@test "new seeds are taken in once, text is packed, and a bad one is named and kept" {
    build --skip query_parse
    write_program work/seeds/first.txt first-key
    echo '<0> call query_nwe ()' >work/seeds/typo.txt
    run -0 load_only
    contains "$output" '(1 packed from text)'
    contains "$output" 'typo.txt:1:'
    [[ -f work/seeds-text/first.txt && -f work/seeds-rejected/typo.txt ]]
    [[ ! -e work/seeds/first.txt && ! -e work/seeds/typo.txt ]]
    grep -rq first-key work/out/default/queue

    mkdir work/seeds/mine
    write_program work/seeds/mine/first.txt second-key
    write_program third.txt third-key
    callfuzz pack work third.txt -o work/seeds/third
    run -0 load_only
    contains "$output" 'Took in 2 new programs'
    grep -rq second-key work/out/default/queue
    grep -rq third-key work/out/default/queue
    grep -q first-key work/seeds-text/first.txt
    grep -q second-key work/seeds-text/first.txt.2

    run -0 load_only
    contains "$output" 'Took in 0 new programs'
}

@test "nothing that a killed afl-fuzz left costs a program or stops the next run" {
    build --skip query_parse
    load_only
    local instance=work/out/default
    write_program extra.txt extra-key
    callfuzz pack work extra.txt -o "$instance/queue/id:999999"
    mkdir "$instance/_resume"
    cp "$instance"/queue/id:000000* "$instance/_resume"
    : >"$instance/fuzzer_stats"
    : >work/out/.affinity_lock
    local count
    count=$(inputs "$instance/queue" | wc -l)

    load_only
    grep -rq extra-key "$instance/queue"
    status_is ".queue >= $count"
}

@test "--dry-run changes nothing, and prints commands that work" {
    run -0 --separate-stderr callfuzz fuzz -o "it's here" -H "$header" -l "$library" -V 1 -s 7 \
        --fork --dry-run -- -DUNUSED='a b'
    [[ ! -e "it's here" ]]
    contains "$output" 'AFL_CUSTOM_MUTATOR_ONLY=1 '
    contains "$output" 'CALLFUZZ_FORK=1 '
    contains "$output" ' -s 7 -V 1 -- '
    sh -c "$output"
    callfuzz status "it's here" --json | holds '.executions > 0'
}

@test "the user's settings replace the defaults" {
    build
    AFL_CUSTOM_MUTATOR_ONLY=0 AFL_NO_AFFINITY=1 run -0 callfuzz fuzz work --dry-run --no-sandbox \
        --afl '-t 50 -Dprare'
    contains "$output" 'env -u AFL_CUSTOM_MUTATOR_ONLY '
    contains "$output" 'CALLFUZZ_NO_SANDBOX=1 '
    contains "$output" '/work/out -t 50 -Dprare -- '
    [[ $output != *AFL_TRY_AFFINITY* ]]

    run -2 callfuzz fuzz work --afl '-o elsewhere'
    contains "$output" 'cannot take -i or -o'
}

@test "a failure of afl-fuzz is status 2, with its message" {
    build
    run -2 callfuzz fuzz work -V 5 --afl '-p nonsense'
    contains "$output" 'afl-fuzz failed'
    contains "$output" 'Unknown -p power schedule'
    [[ $output != *$'\e'* ]]
}

@test "a flag that afl-fuzz lacks is named, without its manual" {
    build
    run -2 callfuzz fuzz work -V 5 --afl '-k'
    contains "$output" 'check those given to --afl'
    contains "$output" "invalid option -- 'k'"
    [[ $output != *'memory limit'* ]]
}

@test "an --init that exits is named as the cause, with its own words" {
    printf '%s\n' '#include <stdio.h>' '#include <stdlib.h>' \
        'void callfuzz_init(void) { fputs("no settings\n", stderr); exit(0); }' >init.c
    build --init init.c
    run -2 callfuzz fuzz work -V 5
    contains "$output" 'no settings'
    contains "$output" 'exit was called before any program ran'
}

@test "a seed that never ends does not hold up the start of afl-fuzz, and is kept" {
    printf '%s\n' 'int quick(int n);' 'void endless(void);' >loop.h
    printf '%s\n' 'int quick(int n) { return n > 1 ? n : 0; }' \
        'void endless(void) { for (;;) __asm__ volatile(""); }' >loop.c
    build_library libloop.so loop.c
    callfuzz build -o work -H loop.h -l ./libloop.so
    echo 'func_exclude endless' >work/user.rules # So that triage has no hang to wait for.
    run -0 callfuzz fuzz work -V 2
    contains "$output" 'and takes in the other'
    [[ -e work/seeds/first-endless ]]
    compgen -G 'work/out/default/queue/*first-endless'
}

@test "a queue that cannot be read is not called empty" {
    build
    mkdir -p work/out/default/queue
    chmod 0 work/out/default
    local unprivileged=()
    ((EUID)) || unprivileged=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    run "${unprivileged[@]}" "$CALLFUZZ" status work
    chmod 700 work/out/default
    [ "$status" = 2 ]
    contains "$output" 'work/out/default: Permission denied'
}

@test "a campaign that would record no coverage is refused" {
    echo 'int elsewhere(int n) { return n > 1 ? n : 0; }' >elsewhere.c
    cc -fPIC -c "$ROOT/examples/query.c"
    build_library libmixed.so elsewhere.c query.o
    run -2 callfuzz fuzz -o work -H "$header" -l ./libmixed.so -V 5
    contains "$output" 'no program records coverage'
    contains "$output" afl-clang-fast
}

@test "a missing folder or a missing afl-fuzz is named" {
    run -2 callfuzz fuzz
    contains "$output" '-o DIR'
    run -2 callfuzz fuzz nowhere
    contains "$output" nowhere
    run -2 callfuzz status nowhere --json
    contains "$output" 'callfuzz build'
    run -2 env PATH=/nonexistent "$CALLFUZZ" fuzz nowhere
    contains "$output" 'install AFL++'
}

@test "a folder that has moved with its library keeps its queue" {
    mkdir before
    cp "$header" "$library" before
    callfuzz fuzz -o before/work -H before/query.h -l before/libquery.so --only query_new -V 1
    mv before after
    run -0 callfuzz fuzz after/work -V 1
    contains "$output" "Resuming with a queue of"
}
