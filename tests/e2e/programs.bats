# `run`, `show` and `pack`, on programs for the toy library.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr.

load common

TOY=$FIXTURES/toy
WORK=$BATS_FILE_TMPDIR/work

setup_file() {
    build_library "$BATS_FILE_TMPDIR/libtoy.so" "$TOY/toy.c"
    callfuzz build -o "$WORK" -H "$TOY/toy.h" -l "$BATS_FILE_TMPDIR/libtoy.so"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Standard input is a program, each line that starts with "#= " being one that `run` must print.
runs_as_noted() {
    cat >program.txt
    callfuzz run "$WORK" program.txt >printed
    sed -n 's/^#= //p' program.txt | diff - printed
}

@test "pack and show lose nothing" {
    callfuzz pack "$WORK" "$TOY/everything.txt" -o first.bin
    callfuzz show "$WORK" first.bin >shown.txt
    diff "$TOY/everything.txt" shown.txt
    callfuzz pack "$WORK" first.bin -o second.bin
    cmp first.bin second.bin
    run -0 callfuzz run "$WORK" first.bin
    [[ ${lines[-1]} == '<62> toy_read_stream(<60>) = 1' ]]
}

@test "the paper's Figure 3 runs" {
    run -0 callfuzz run "$WORK" "$TOY/tree.txt"
    [[ ${lines[-1]} == '<13> toy_json_print(<4>, 1, 0) = "{\"\":0.2771,\"64\274\325\001z\":false}"' ]]
}

@test "run prints numbers of every kind" {
    runs_as_noted <<'END'
<0> load int = -3
<1> call toy_widen (<0>, <0>, <0>)
#= <1> toy_widen(-3, 65533, -3) = 65527
<2> load bool = true
<3> call toy_not (<2>)
#= <3> toy_not(1) = 0
<4> load enum toy_colour = TOY_GREEN
<5> call toy_next_colour (<4>)
#= <5> toy_next_colour(TOY_GREEN) = TOY_NO_COLOUR
<6> load float = 0.5
<7> load double = 0.1
<8> call toy_scale (<6>, <7>)
#= <8> toy_scale(0.5, 0.1) = 0.05
<9> load long double = 1e-4000
<10> call toy_halve (<9>)
#= <10> toy_halve(1e-4000) = 5e-4001
<11> load __int128 = 36893488147419103232
<12> call toy_negate (<11>)
#= <12> toy_negate(36893488147419103232) = -36893488147419103232
<13> load _Complex double = {1.5, inf}
<14> call toy_conjugate (<13>)
#= <14> toy_conjugate({1.5, inf}) = {1.5, -inf}
<15> load float = "\001\000\300\177"
<16> call toy_scale (<15>, <7>)
#= <16> toy_scale(nan, 0.1) = nan
END
}

@test "run prints structs, by value and through pointers" {
    runs_as_noted <<'END'
<0> load toy_point = {x: 1, y: 2}
<1> call toy_swap (<0>)
#= <1> toy_swap({x: 1, y: 2}) = {x: 2, y: 1}
<2> load toy_point* = &<1>
<3> load int = <1>[x]
<4> call toy_move (<2>, <3>)
#= <4> toy_move(&<1> {x: 2, y: 1}, 2)
#=     now <1> = {x: 4, y: 3}
<5> load struct toy_bits = {low: 7, middle: -5, wide: 0x100000000}
<6> call toy_bump (<5>)
#= <6> toy_bump({low: 7, middle: -5, flag: 0, wide: 4294967296}) = {low: 0, middle: -4, flag: 1, wide: 4294967297}
<7> load struct toy_shape = {}
<8> load void* = &<7>
<9> call toy_default_shape (<8>)
#= <9> toy_default_shape(&<7> {colour: TOY_RED, radius: 0, width: 0, height: 0, corners: {{x: 0, y: 0}, {x: 0, y: 0}}, grid: {{0, 0, 0}, {0, 0, 0}}, name: ""})
#=     now <7> = {colour: TOY_GREEN, radius: 2, width: 2, height: 0, corners: {{x: 1, y: 2}, {x: 3, y: 4}}, grid: {{1, 2, 3}, {4, 5, 6}}, name: "disc"}
<10> load struct toy_packet = {count: 3, items: {10, 20, 30}}
<11> load struct toy_packet* = &<10>
<12> call toy_packet_sum (<11>)
#= <12> toy_packet_sum(&<10> {count: 3, items: {10, 20, 30}}) = 60
<13> load struct toy_packed = {tag: 1, number: -9}
<14> call toy_unpack (<13>)
#= <14> toy_unpack({tag: 1, number: -9}) = -9
END
}

@test "run prints buffers and out-parameters" {
    runs_as_noted <<'END'
<0> load int = 7
<1> load int = 2
<2> load int = {}
<3> load double = {}
<4> load int* = &<2>
<5> load double* = &<3>
<6> call toy_divide (<0>, <1>, <4>, <5>)
#= <6> toy_divide(7, 2, &<2> 0, &<3> 0)
#=     now <2> = 3
#=     now <3> = 3.5
<7> load char[<0>] = {}
<8> load char* = &<7>
<9> call toy_fill (<8>, <0>)
#= <9> toy_fill(&<7> "", 7)
#=     now <7> = "abcdef"
<10> load uint8_t[3] = {1, 0, 2}
<11> load uint8_t* = &<10>
<12> load size_t = len(<10>)
<13> call toy_sum (<11>, <12>)
#= <13> toy_sum(&<10> "\001\000\002", 3) = 3
<14> load int[17] = {}
<15> load int* = &<14>[14]
<16> call toy_squares (<15>, <1>)
#= <16> toy_squares(&<14> + 56, 2)
#=     now <14> = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, ...}
<17> load toy_counter* = null
<18> load toy_counter** = &<17>
<19> call toy_counter_open (<18>)
#= <19> toy_counter_open(&<17> null) = 0
#=     now <17> = heap block of 4 bytes from <19>
<20> call toy_version ()
#= <20> toy_version() = "toy 1.0"
END
}

@test "callbacks, updates and files reach the library" {
    runs_as_noted <<'END'
<0> load toy_visitor = callback
<1> load void* = null
<2> call toy_visit (<0>, <1>)
#= <2> toy_visit(callback, null) = 1
<3> load char[] = "AB"
<4> load struct toy_stream = {left: len(<3>)}
<5> update <4>[next] = &<3>
<6> load struct toy_stream* = &<4>
<7> call toy_drain (<6>)
#= <7> toy_drain(&<4> {next: pointer, left: 2, total: 0})
#=     now <4> = {next: pointer, left: 0, total: 131}
<8> file read <3> as stream
<9> call toy_read_stream (<8>)
#= <9> toy_read_stream(<8>) = 65
<10> load toy_visitor = callback noreturn
<11> call toy_visit (<10>, <1>)
#= <11> toy_visit(callback, null)
#= stopped at <11>: the library reported an error and did not return
END
    printf '%s\n' '<0> load char[] = "AB"' '<1> file read <0>' 'call toy_read_path (<1>)' \
        '<3> file read <0> as descriptor' 'call toy_read_descriptor (<3>)' >files.txt
    run -0 callfuzz run "$WORK" files.txt
    [[ ${lines[0]} == '<2> toy_read_path("'*'") = 65' && ${lines[1]} == *') = 65' ]]
}

@test "a failed assert or a freed handle ends a program quietly" {
    runs_as_noted <<'END'
<0> load int = -1
<1> call toy_counter_new (<0>)
#= <1> toy_counter_new(-1) = null
<2> assert non_null(<1>)
#= stopped at <2>: the assert does not hold
<3> call toy_counter_next (<1>)
END
    runs_as_noted <<'END'
<0> load int = 1
<1> call toy_counter_new (<0>)
#= <1> toy_counter_new(1) = heap block of 4 bytes from <1>
<2> call toy_counter_free (<1>)
#= <2> toy_counter_free(<1>)
<3> call toy_counter_next (<1>)
#= stopped at <3>: it would have used freed memory
END
}

@test "run goes on after a fault or a bad file, and exits with the worst status" {
    echo 'call toy_version ()' >good.txt
    echo '<0> load int* = null  call toy_peek (<0>)' >faults.txt
    printf '\ncall toy_versoin ()' >bad.txt
    run -1 callfuzz run "$WORK" faults.txt good.txt
    contains "$output" 'fault at <1>: null-access: toy_peek'
    contains "$output" '"toy 1.0"'

    run -2 --separate-stderr callfuzz run "$WORK" bad.txt absent.txt faults.txt good.txt
    contains "$output" '"toy 1.0"'
    contains "$stderr" 'bad.txt:2:6: the library has no function toy_versoin; did you mean toy_version?'
    contains "$stderr" 'cannot open absent.txt'
    contains "$stderr" '2 of 4 programs could not be run'
}

@test "pack leaves its output alone when the program is bad" {
    echo precious >out.bin
    echo 'load char[] = "" capacity 600000  load char[] = "" capacity 600000' >large.txt
    run -2 callfuzz pack "$WORK" large.txt -o out.bin
    contains "$output" 'large.txt: the program is too large'
    [[ $(<out.bin) == precious ]]

    callfuzz pack "$WORK" "$TOY/tree.txt" -o whole.bin
    head -c 40 whole.bin >cut.bin
    run -2 callfuzz show "$WORK" cut.bin
    contains "$output" 'cut.bin: the program is damaged'
}
