# What the tests of parallel and long campaigns share: a learned campaign on the example library,
# without its planted bug, copied afresh to `work` for each test.
# shellcheck shell=bash

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    # This one has a rule to learn.
    echo 'int peek(const int *cell);' >peek.h
    echo 'int peek(const int *cell) { return *cell; }' >peek.c
    build_library libquery.so "$ROOT/examples/query.c" peek.c
    callfuzz build -o fresh -H "$ROOT/examples/query.h" -H peek.h -l ./libquery.so --skip query_parse
    cp -a fresh learned
    callfuzz learn learned
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR/learned" work
    unset "${!AFL_@}"
    export AFL_NO_AFFINITY=1
}

teardown() {
    local job
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
}

# start_fuzz OPTIONS: in the background, with its id in `fuzzer` and its output in `log`.
start_fuzz() {
    "$CALLFUZZ" fuzz work -V 120 "$@" >log 2>&1 3>&- &
    # shellcheck disable=SC2034 # It is for the tests.
    fuzzer=$!
}

# Stops each afl-fuzz straight after it has loaded its queue.
load_only() {
    callfuzz fuzz work --afl '-E 1' "$@"
}

# figure INSTANCE_FOLDER NAME
figure() {
    awk -v name="$2" '$1 == name { print $3 }' "$1/fuzzer_stats"
}

# await_fuzzing INSTANCE_FOLDER...
await_fuzzing() {
    local instance
    for instance; do
        eventually 60 grep -qs command_line "$instance/fuzzer_stats"
    done
}

# The checksums of the inputs in the given folders.
inputs() {
    find "$@" -maxdepth 1 -name 'id:*' -exec cksum {} + | cut -d ' ' -f 1,2 | sort -u
}

# coverage FOLDER: the entries of the map that its programs use.
coverage() {
    local map
    map=$(mktemp -p "$BATS_TEST_TMPDIR")
    afl-showmap -C -q -t 1000 -i "$1" -o "$map" -- work/harness >&2
    cut -d : -f 1 "$map" | sort
}

# covers FOLDER FILE: whether its programs use every entry that the file lists.
covers() {
    [[ -s $2 && -z $(coverage "$1" | comm -13 - "$2") ]]
}

# The rules in a folder's learned.rules, without their evidence.
learned_in() {
    sed -n 's| //.*||; /^[a-z]/p' "$1/learned.rules" | sort
}

# has_ended PID: also when its parent is yet to wait for it.
has_ended() {
    [[ $(ps -o stat= -p "$1") =~ ^(Z.*)?$ ]]
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

segments_made_by() {
    awk -v pid="$1" '$5 == pid' /proc/sysvipc/shm
}

# Notes the processes under `fuzzer` and their scratch folders, for assert_nothing_is_left.
note_belongings() {
    mapfile -t processes < <(descendants "$fuzzer")
    mapfile -t scratches < <(printf '/proc/%s/cwd\n' "${processes[@]}" | xargs readlink |
        grep -E '/callfuzz-.{6}$')
    ((${#scratches[@]} >= 2))
    [[ $(segments_made_by "$(figure work/out/default fuzzer_pid)") ]]
}

assert_nothing_is_left() {
    local each
    for each in "${processes[@]}"; do
        eventually 30 has_ended "$each"
        [[ -z $(segments_made_by "$each") ]]
    done
    for each in "${scratches[@]}"; do
        eventually 30 test ! -e "$each"
    done
}
