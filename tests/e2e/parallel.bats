# Several instances of afl-fuzz: from `fuzz -j`, started by hand, and on two machines.
# shellcheck disable=SC2154 # start_fuzz sets `fuzzer`.

load common
load campaigns

# by_hand DIR FLAGS: a bare afl-fuzz in the background.
by_hand() {
    local dir=$1
    shift
    env "${RUN_ANYWHERE[@]}" AFL_CUSTOM_MUTATOR_LIBRARY="$dir/mutator.so" AFL_CUSTOM_MUTATOR_ONLY=1 AFL_SYNC_TIME=1 \
        afl-fuzz -i "$dir/seeds" -o "$dir/out" -V 120 "$@" -- "$dir/harness" >/dev/null 3>&- &
}

stop() {
    kill "$@"
    wait "$@"
}

# has_tried INSTANCE_FOLDER PEER [COUNT]: whether afl-fuzz has run so many of a peer's programs, or
# else all. It queues only those that it has not matched by itself, which may be none.
has_tried() {
    local queue=("$1/../$2"/queue/id*)
    [[ -s $1/.synced/$2 ]] && (($(od -An -tu4 "$1/.synced/$2") >= ${3:-${#queue[@]}}))
}

@test "-j gives one main instance and secondaries, each with its own schedule and seed" {
    run -0 callfuzz fuzz work -j 3 -s 7 --dry-run
    contains "${lines[1]}" ' -M default -t 1000 -p fast -s 7 '
    contains "${lines[2]}" ' -S default-2 -t 1000 -p explore -s 8 '
    contains "${lines[3]}" ' -S default-3 -t 1000 -p coe -s 9 '
    contains "${lines[3]}" 'AFL_SYNC_TIME=1 '

    run -0 callfuzz fuzz work -j 2 --dry-run --afl '-M north -F far -t 50'
    contains "${lines[1]}" '/out -p fast -M north -F far -t 50 -- '
    contains "${lines[2]}" '/out -S north-2 -p explore -t 50 -- '

    sh -c "$(callfuzz fuzz work -j 2 --dry-run --afl '-E 1')"
    (($(figure work/out/default execs_done) > 0 && $(figure work/out/default-2 execs_done) > 0))
}

@test "a -j that cannot work is refused, and one instance's failure stops all" {
    run -2 callfuzz fuzz work -j 0
    contains "$output" '-j needs a number from 1'
    run -2 callfuzz fuzz work -j 2 --afl '-s 1'
    contains "$output" 'give -s to callfuzz'
    mkdir -p work/out/default-2/queue
    touch work/out/default-2/queue/stranger
    run -2 timeout 60 "$CALLFUZZ" fuzz work -j 2
    contains "$output" 'instance default-2: afl-fuzz failed'
}

@test "two instances share programs, print plain lines, refuse a rival, and leave nothing on Ctrl-C" {
    start_fuzz -j 2
    await_fuzzing work/out/default{,-2}
    run -2 callfuzz fuzz work -j 2
    contains "$output" 'is in use'
    eventually 60 grep -E "^ +[0-9]+ s: [1-9][0-9]* programs a second, functions 8 of 9, queue [1-9][0-9]*, rules [1-9][0-9]*, .* findings 0$" log
    eventually 90 has_tried work/out/default default-2 20
    eventually 90 has_tried work/out/default-2 default 20
    run -0 afl-whatsup -s work/out
    contains "$output" 'Fuzzers alive : 2'
    note_belongings

    kill -INT "$fuzzer"
    wait "$fuzzer"
    assert_nothing_is_left
    contains "$(<log)" 'Reached 8 of 9'
    [[ $(<log) != *$'\e'* ]]
}

@test "a terminal gets one view of all instances, drawn over" {
    run -0 script -qec "'$CALLFUZZ' fuzz work -j 2 -V 8" /dev/null
    local last=${output##*$'A\e[J'} part
    [[ $last != "$output" && $output != *'american fuzzy lop'* ]]
    for part in 'Speed  ' 'Functions   ' ' of 9 reached' 'Rules  ' 'Findings  ' '  default-2 '; do
        contains "$last" "$part"
    done
}

@test "a plain campaign resumes under -j and back, with nothing lost" {
    callfuzz fuzz work --afl '-E 500'
    inputs work/out/default/queue >before
    run -0 load_only -j 2
    contains "$output" 'Resuming with a queue of'
    [[ -z $(inputs work/out/default/queue | comm -13 - before) ]]

    # The first instance must take over what the second finds, once it is alone.
    AFL_AUTORESUME=1 bare_afl_fuzz work -S default-2 -E 10000 >/dev/null
    coverage work/out/default-2/queue >second
    start_fuzz
    eventually 90 has_tried work/out/default default-2
    stop "$fuzzer"
    covers work/out/default/queue second
}

@test "a rule reaches an instance that was started by hand, and only one runs the pilot" {
    cp -a "$BATS_FILE_TMPDIR/fresh" hand
    # This stands for an instance that is in the middle of the pilot.
    exec {pilot}<hand/api.json
    flock "$pilot"
    CALLFUZZ_NO_RULES=1 by_hand hand -M deaf {pilot}<&-
    local deaf=$!
    by_hand hand -S keen {pilot}<&-
    local keen=$!
    eventually 60 grep -qs '^1 func peek.*non_null' hand/out/deaf/callfuzz_rules
    [[ ! -e hand/pilot.json ]]

    exec {pilot}<&-
    eventually 60 holds '[.functions[].rounds] | min == 4' hand/pilot.json
    stop "$deaf" "$keen"
}

@test "copying an instance's folder to another machine carries programs, rules and witnesses" {
    callfuzz fuzz work --afl '-M north -E 10000'
    coverage work/out/north/queue >north
    learned_in work >rules
    [[ -s rules ]]

    cp -a "$BATS_FILE_TMPDIR/fresh" far
    cp work/pilot.json far
    CALLFUZZ_NO_RULES=1 CALLFUZZ_NO_RELATIONS=1 by_hand far -M south
    local south=$!
    await_fuzzing far/out/south
    [[ -z $(learned_in far) ]]
    rsync -a --delete work/out/north far/out/
    eventually 90 has_tried far/out/south north
    eventually 30 test -s far/out/south/callfuzz_rules
    stop "$south"
    covers far/out/south/queue north
    learned_in far | diff - rules
    callfuzz rules far --json | jq -r '.[].witness // empty' >witnesses
    [[ -s witnesses ]]
    (cd far && xargs ls <../witnesses)

    # A folder that is idle takes them in as it starts, and passes them on.
    cp -a "$BATS_FILE_TMPDIR/fresh" third
    rsync -a far/out/south third/out/
    CALLFUZZ_NO_RULES=1 CALLFUZZ_NO_RELATIONS=1 callfuzz fuzz third --afl '-E 1'
    [[ -z $(learned_in third | comm -13 - rules) ]]
}
