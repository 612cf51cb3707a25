#!/usr/bin/env bats
# Getting to the states in which a library does its work, with no rule and no sample.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# fuzz_until COMMAND...: in short campaigns, ten at most.
fuzz_until() {
    local seed
    for seed in 1 2 3 4 5 6 7 8 9 10; do
        callfuzz fuzz work -V 3 -s "$seed" >&2 || (($? == 1))
        ! "$@" || return 0
    done
    return 1
}

has_bug_in() {
    callfuzz triage work --json | holds "any(.function == \"$1\" and .verdict == \"bug\")"
}

@test "a global is set to the value that a later call compares it with" {
    AFL_LLVM_CMPLOG=1 build_own 'void level_set(int level), level_run(void);' \
        'static int level;
         void level_set(int n) { level = n; }
         void level_run(void) { if (level == 471147) abort(); }' -O0
    fuzz_until has_bug_in level_run
}
