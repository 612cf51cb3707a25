# Macros, sizes that come from calls, and structs of settings, from a header to a reproducer.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    build_library libframes.so "$FIXTURES/frames/frames.c"
}

build_frames() {
    callfuzz build -o work -H "$FIXTURES/frames/frames.h" -l ./libframes.so "$@"
}

# Exports a program, and runs it under the sanitizers as gcc and clang compile it.
run_as_c() {
    local compiler
    callfuzz export work "$1" >program.c
    for compiler in gcc clang; do
        "$compiler" -O1 -Wall -Wextra -Werror -c -I"$FIXTURES/frames" program.c
    done
    clang -fsanitize=address,undefined -fno-sanitize-recover=all -I"$FIXTURES/frames" program.c \
        "$FIXTURES/frames/frames.c" -o program
    ASAN_OPTIONS=detect_leaks=0 ./program
}

@test "a macro that calls the library takes the types of what it calls" {
    run -0 build_frames
    contains "$output" '13 functions and 5 macros to call, 0 skipped'
    jq -r '.functions[] | select(.macro) | "\(.macro) \(.result) \(.name)(\(.params | map(.type) | join(",")))"' \
        work/api.json >macros
    diff macros - <<'END'
plain frame* frame_open(unsigned int,unsigned int)
code int frame_is_wide(const frame*)
code void frame_drop(frame*)
code size_t frame_bound_twice(size_t)
jmp_buf void frame_catch(frame*)
END
    callfuzz status work --json | holds '.functions.total == 13'
    run -0 build_frames --skip frame_free --skip 'frame_is_*'
    contains "$output" '12 functions and 3 macros to call, 1 skipped'
    [[ $output != *warning* ]]
}

@test "a macro is no way round the user's rules" {
    build_frames
    for rule in 'func_exclude frame_bound' 'func frame_bound[size] = $range(0, 4)'; do
        echo "$rule" >work/user.rules
        rm -rf work/seeds/* work/out work/pilot.json
        callfuzz learn work
        for seed in work/seeds/*; do callfuzz show work "$seed"; done >seeds.txt
        grep -q frame_is_wide seeds.txt
        run ! grep frame_bound_twice seeds.txt
    done
}

@test "macros run, and are exported as a person would write them" {
    build_frames
    cat >macros.txt <<'END'
<0> load unsigned = 70; <1> call frame_open (<0>, <0>); assert non_null(<1>)
<2> call frame_is_wide (<1>); <3> load int = 1; assert fatal eq(<2>, <3>)
<4> load frame* = null; call frame_drop (<4>)
call frame_catch (<1>); call frame_fail (<1>); assert fatal ne(<2>, <3>)
END
    run -0 callfuzz run work macros.txt
    contains "$output" 'frame_open(70, 70) = heap block'
    run_as_c macros.txt
    grep -F 'if (setjmp(frame_catch(' program.c
}

@test "rows share out an array, in the harness, in both forms and in C" {
    build_frames
    cat >rows.txt <<'END'
<0> load unsigned = 5; <1> load unsigned = 3; <2> call frame_open (<0>, <1>); assert non_null(<2>)
<3> call frame_height (<2>); <4> call frame_row_bytes (<2>)
<5> load unsigned char[<3> * <4>] = {}
<6> load unsigned char*[<3>] = rows(<5>)
<7> load unsigned char** = &<6>
call frame_read_rows (<2>, <7>)
<8> load unsigned char = <5>[44]; <9> load int = 3; assert fatal eq(<8>, <9>)
END
    callfuzz run work rows.txt
    callfuzz pack work rows.txt -o rows
    callfuzz show work rows | grep -F '= rows(<'
    run_as_c rows
    sed 's/\[<3> \* <4>\]/[42]/' rows.txt | head -n -1 >short.txt
    echo '<0> load char[] = "ab"; load char*[2] = rows(<0>)' >string.txt
    run -2 callfuzz run work string.txt
    contains "$output" 'not a string'
    run -1 callfuzz run work short.txt
}

@test "the learner finds the calls that give a size, and drops one that proves too small" {
    build_frames
    run callfuzz fuzz work -V 8 -s 1
    callfuzz rules work >listed
    grep -F 'func frame_read_row[$1] = $len_from(frame_row_bytes)' listed
    grep -F 'func frame_read_rows[$1][&] = $len_from(frame_row_bytes)' listed
    grep -F 'func frame_read_rows[$1] = $len_from(frame_height)' listed
    grep -F 'func frame_read_padded[$1] = $arr_len(' listed
    run ! grep -F 'func frame_read_padded[$1] = $len_from' listed
    callfuzz triage work --json | holds 'all(.verdict != "bug" or .function == "frame_encode")'
}

@test "a user's \$len_from sizes every program, and makes an overrun of that size a bug" {
    build_frames --only frame_open_ --only frame_height --only frame_row_bytes --only 'frame_read_*'
    printf '%s\n' 'func frame_read_rows[rows] = $len_from(frame_height)' \
        'func frame_read_rows[rows][&] = $len_from(frame_row_bytes)' \
        'func frame_read_row[row] = $len_from(frame_row_bytes, 2)' \
        'func frame_read_padded[row] = $len_from(frame_row_bytes)' >work/user.rules
    run -1 callfuzz fuzz work -V 6 -s 1
    callfuzz triage work --json | holds 'map(select(.verdict == "bug").function) == ["frame_read_padded"]'
    callfuzz status work --json | holds '.functions.not_reached | index("frame_read_rows") | not'
    grep -F 'frame_row_bytes(' work/findings/*padded*/repro.c
    echo 'func frame_read_row[row] = $len_from(frame_open_)' >work/user.rules
    run -2 callfuzz rules work
    contains "$output" 'frame_open_ cannot give this length'
}

@test "settings are changed after their defaults, to agree with another call" {
    build_frames --only frame_defaults --only frame_encode
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 120 -s 1 --fail-on hardening
    contains "$output" 'frame_encode aborted'
}

@test "a wrapper that is named after a selector passes that one" {
    build_frames
    callfuzz rules work | grep -F 'func frame_control_FRAME_SET_DEPTH[$1] = 7'
}

@test "cov counts mended copies of the programs that a later rule forbids" {
    build_frames --only frame_bound
    clang -shared -fPIC -fprofile-instr-generate -fcoverage-mapping "$FIXTURES/frames/frames.c" -o libcov.so
    callfuzz fuzz work -V 2 -s 1
    echo 'func frame_bound[size] = 123456' >work/user.rules
    rm work/seeds/*
    run -2 callfuzz cov work -l ./libcov.so
    AFL_CUSTOM_MUTATOR_LIBRARY=work/mutator.so AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 \
        AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 afl-fuzz -i - -o work/out -V 1 -- work/harness >log
    for program in work/out/default/callfuzz_mended/*; do
        callfuzz show work "$program" | grep -F 123456
    done
    callfuzz cov work -l ./libcov.so --json | holds '.programs.counted > 0'
}

@test "a technique can be switched off, but not a misspelt one" {
    CALLFUZZ_WITHOUT=loops,macros run -0 build_frames
    contains "$output" '13 functions to call'
    CALLFUZZ_WITHOUT=loop run -2 build_frames
    contains "$output" 'names no technique'
}
