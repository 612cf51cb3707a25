# A library that writes, sends and signals, aimed at canaries and a witness that each test makes.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir canaries
    for name in written truncated removed private; do
        echo canary >"canaries/$name"
    done
    chmod 600 canaries/private
    before=$(describe_canaries)

    cc "$FIXTURES/unruly/witness.c" -o witness
    ./witness >heard 3>&- &
    witness=$!
    eventually 20 test -s heard
    read -r tcp udp <heard
    unruly=("$FIXTURES/unruly/unruly.c" -DCANARIES="\"$PWD/canaries\"" -DWITNESS="$witness"
        -DTCP_PORT="$tcp" -DUDP_PORT="$udp")
    build_library libunruly.so "${unruly[@]}"
    callfuzz build -o work -H "$FIXTURES/unruly/unruly.h" -l ./libunruly.so
    grep -o 'unruly_[a-z_]*' "$FIXTURES/unruly/unruly.h" |
        awk '{ printf "<%d> call %s ? ()\n", NR - 1, $1 }' >all.txt
}

teardown() {
    kill "$witness"
}

describe_canaries() {
    stat -c '%n %s %a %z' canaries/*
}

heard() {
    tail -n +2 heard | sort | xargs
}

heard_all() {
    [[ $(heard) == 'signal tcp udp' ]]
}

assert_unharmed() {
    [[ $(describe_canaries) == "$before" ]]
    [[ $(heard) == '' ]]
}

@test "without the sandbox, every deed is noticed" {
    CALLFUZZ_NO_SANDBOX=1 callfuzz run work all.txt
    eventually 20 heard_all
    [[ $(<canaries/written) == xanary && ! -s canaries/truncated && ! -e canaries/removed ]]
    [[ -e canaries/created && -e canaries/spawned && $(stat -c %a canaries/private) == 666 ]]
}

@test "run confines a library with any version of Landlock, and lets it use its own files" {
    for version in 1 2 ''; do
        CALLFUZZ_LANDLOCK_ABI=$version run -0 callfuzz run work all.txt
        [[ $(grep -c -- '-1$' <<<"$output") == 9 ]]
        grep 'unruly_use_own_file.* 0$' <<<"$output"
        assert_unharmed
    done
}

@test "a bare afl-fuzz is confined too, also with Landlock's first version" {
    for version in 1 ''; do
        rm -rf work/out
        CALLFUZZ_LANDLOCK_ABI=$version bare_afl_fuzz work -V 1
        assert_unharmed
        callfuzz status work --json | holds '.functions.returned == 10 and .crashes == 0'
    done
}

@test "the sandbox holds under QEMU, for either architecture" {
    need_qemu
    local compiler
    for compiler in cc aarch64-linux-gnu-gcc; do
        rm -r work
        "$compiler" -fPIC -shared "${unruly[@]}" -o libunruly.so
        callfuzz build -o work -H "$FIXTURES/unruly/unruly.h" -l ./libunruly.so --cc "$compiler" --backend qemu
        CALLFUZZ_LANDLOCK_ABI=1 AFL_PATH=work bare_afl_fuzz work -Q -V 1
        assert_unharmed
        callfuzz status work --json | holds '.functions.returned == 10 and .crashes == 0'
    done
}

@test "where there is no Landlock, fuzz refuses and names the way out" {
    CALLFUZZ_LANDLOCK_ABI=0 run -2 callfuzz fuzz work -V 1
    contains "$output" 'Landlock is not available'
    contains "$output" '--no-sandbox'
    assert_unharmed
}
