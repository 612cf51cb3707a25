# Where magic values come from: CmpLog, macros, dictionaries and samples.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    printf '# Words.\nname="\\x00\\xffto\\"ken"\n' >words.dict
}

build_locks() {
    AFL_LLVM_CMPLOG=1 build_library liblocks.so "$FIXTURES/locks/locks.c"
    callfuzz build -o work -H "$FIXTURES/locks/locks.h" -l ./liblocks.so
}

build_secrets() {
    build_library libsecrets.so "$FIXTURES/secrets/secrets.c"
    callfuzz build -o work -H "$FIXTURES/secrets/secrets.h" -l ./libsecrets.so "$@"
}

@test "AFL++'s CmpLog stage is on only if it is asked for" {
    build_locks
    run -0 callfuzz fuzz work --dry-run
    [[ $output != *' -c '* ]]
    run -0 callfuzz fuzz work --dry-run --afl '-c 0'
    contains "$output" ' -c 0 '
    run -0 callfuzz fuzz work --dry-run --afl '-c -'
    [[ $output != *' -c '* ]]
    run -2 callfuzz fuzz work --dry-run --afl -c
    contains "$output" '-c without its value'
}

@test "a CmpLog campaign opens every lock, with no false crash and no junk in the queue" {
    build_locks
    fuzz_until --afl '-c 0 -l 1' -- all_have_faulted "$FIXTURES/locks/locks.h"
    grep -q '^command_line.* -c 0 ' work/out/default/fuzzer_stats
    run -1 --separate-stderr callfuzz triage work --json
    holds 'length == 6 and all(.kind == "abort")' <<<"$output"
    callfuzz run work work/out/default/queue/id* >/dev/null
    callfuzz status work --json | holds '.queue < 60 and .stability == 100'
}

@test "the mutator gets a CmpLog build's operands by itself too" {
    build_locks
    fuzz_until all_have_faulted "$FIXTURES/locks/locks.h"
}

@test "macros, a dictionary and samples supply what no comparison shows" {
    build_secrets
    grep -qx '"hail, vault"' work/api.dict
    mkdir -p samples/deep samples/@badge samples/@nobody
    seq 1000 >samples/deep/numbers
    printf 'staff\0only' >samples/@badge/one
    echo unused >samples/@nobody/one
    ln -s .. samples/deep/up
    truncate -s 1M samples/large
    run -0 fuzz_until -x words.dict --data samples -- all_have_faulted "$FIXTURES/secrets/secrets.h"
    contains "$output" 'Took in 1 word from words.dict.'
    contains "$output" 'Took in 3 samples from samples, and left out 1 of over 256 KiB.'
    contains "$output" "No parameter or field is called 'nobody'"
}

@test "what was supplied once stays with the campaign" {
    build_secrets --only lock_token
    run callfuzz fuzz work -x words.dict -x words.dict --afl '-E 1'
    rm -r words.dict work/out work/faults work/findings || true
    [[ $(find work/dictionaries -type f | wc -l) == 1 ]]
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 60
}

@test "a bare afl-fuzz's -x reaches the mutator" {
    build_secrets --only lock_token
    AFL_CUSTOM_MUTATOR_ONLY=1 AFL_BENCH_UNTIL_CRASH=1 bare_afl_fuzz work -x words.dict -V 60 -s 1
    compgen -G 'work/out/default/crashes/id*'
}

@test "a dry run's commands supply the same" {
    build_secrets --only lock_sample
    mkdir 'my samples'
    seq 1000 >'my samples/numbers'
    run -0 callfuzz fuzz work --dry-run -x words.dict --data 'my samples' -V 60
    contains "$output" ' -x words.dict '
    [[ ! -e work/data ]]
    env AFL_BENCH_UNTIL_CRASH=1 "${RUN_ANYWHERE[@]}" sh -c "$output"
    compgen -G 'work/out/default/crashes/id*'
}

@test "a bad dictionary or folder of samples is refused with the cause" {
    build_secrets
    printf '"fine"\r\nkey=value\r\n' >bad.dict
    run -2 callfuzz fuzz work -x bad.dict
    contains "$output" 'bad.dict:2:5: expected "word"'
    echo '# Nothing.' >empty.dict
    run -2 callfuzz fuzz work -x empty.dict
    contains "$output" 'has no words'
    run -2 callfuzz fuzz work -x missing.dict
    contains "$output" missing.dict
    run -2 callfuzz fuzz work --data words.dict
    contains "$output" 'is not a folder'
    mkdir none
    run -2 callfuzz fuzz work --data none
    contains "$output" 'has no sample'
}
