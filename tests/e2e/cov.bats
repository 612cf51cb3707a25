#!/usr/bin/env bats
# The verb `cov`, on a library whose lines and branches are counted in its comments.

load common

SOURCE=$FIXTURES/counted
COVERAGE=(clang -O1 -fPIC -fprofile-instr-generate -fcoverage-mapping)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libfuzzed.so "$SOURCE"/*.c
    callfuzz build -o built -H "$SOURCE/counted.h" -l ./libfuzzed.so
    rm -r built/seeds/*
    "${COVERAGE[@]}" -c "$SOURCE"/*.c
    "${COVERAGE[@]}" -shared sign.o leave.o -o libboth.so
    "${COVERAGE[@]}" -shared sign.o -o libsign.so
    "${COVERAGE[@]}" -shared leave.o -o libleave.so
    ar qcs libboth.a sign.o leave.o
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    builds=$BATS_FILE_TMPDIR
    cp -a "$builds/built" work
}

# program FUNCTION [INTEGER]...: the text of one call.
program() {
    local name=$1 count=0 arguments=
    shift
    for number; do
        echo "<$count> load int = $number"
        arguments+="${arguments:+, }<$((count++))>"
    done
    echo "<$count> call counted_$name ? ($arguments)"
}

# enqueue INSTANCE NUMBER FUNCTION [INTEGER]...
enqueue() {
    mkdir -p "work/out/$1/queue"
    program "${@:3}" >text
    callfuzz pack work text -o "work/out/$1/queue/id:00000$2"
}

# counts [OPTION]...: lines covered and in all, then branches.
counts() {
    callfuzz cov work --json "$@" | jq -r '[.lines[], .branches[]] | join(" ")'
}

@test "every instance's queue and the seeds are counted, in all and by file" {
    enqueue one 0 sign -5
    enqueue one 1 sign -5
    enqueue two 0 sign 0
    mkdir work/seeds/mine
    program leave 3 >work/seeds/mine/leave.txt
    echo 'no program' >work/seeds/notes
    callfuzz cov work -l "$builds/libboth.so" --json >report
    run -0 jq -c '.lines, .branches, .programs, (.files[] | [(.file | sub(".*/"; "")), .lines[], .branches[]])' report
    [ "$output" = '{"covered":9,"total":26}
{"covered":3,"total":8}
{"counted":3,"break_rules":0,"fault":0,"invalid":1}
["leave.c",3,10,0,2]
["sign.c",6,16,3,6]' ]
}

@test "the text has a table, and a command that shows each line with its count" {
    enqueue one 0 sign 1
    enqueue one 1 sign 2
    mv work 'a %p folder'
    run -0 callfuzz cov 'a %p folder' -l "$builds/libboth.so"
    [[ $output =~ \ 5\ of\ 26\ +19\.2%\ +2\ of\ 8\ +25\.0%\ +Total ]]
    run -0 eval "${lines[-1]#To see each line: }"
    [[ $output =~ \ 2\|\ +return\ 1\; ]]
    [ "$(ls -A)" = $'a %p folder\ntext' ]
}

@test "a program that faults or breaks a rule adds nothing, in any kind of build" {
    enqueue one 0 divide 1 0
    enqueue one 1 visit
    enqueue one 2 sign -1
    enqueue one 3 sign 1
    # A second visit, which would cover more if the first were remembered.
    program visit >work/seeds/again
    # shellcheck disable=SC2016 # The dollar is the rule's.
    echo 'func counted_sign[number] = $range(0, 9)' >work/user.rules
    [ "$(counts -l "$builds/libboth.so")" = '10 26 3 8' ]
    [ "$(counts -l "$builds/libboth.a")" = '10 26 3 8' ]
    [ "$(counts -l "$builds/libsign.so" -l "$builds/libleave.so" --fork)" = '10 26 3 8' ]
    run -0 callfuzz cov work -l "$builds/libboth.a"
    contains "$output" '3 counted; left out are 1 for breaking a rule, 1 for a fault'
}

@test "a dependency after -- is linked and not counted" {
    enqueue one 0 leave 0
    enqueue one 1 sign -1
    [ "$(counts -l "$builds/libsign.so" -- "$builds/libleave.so")" = '3 16 1 6' ]
}

@test "programs are replayed in the sandbox" {
    printf '<0> load char[] = "%s"\n<1> load char* = &<0>\n<2> call counted_make ? (<1>)\n' \
        "$PWD/canary" >work/seeds/make
    [ "$(counts -l "$builds/libboth.so")" = '5 26 1 8' ]
    [ ! -e canary ]
}

@test "a build without the instrumentation, or of another library, is refused" {
    enqueue one 0 sign 1
    run -2 callfuzz cov work
    contains "$output" 'no coverage build is given'
    clang -fPIC -shared -fprofile-instr-generate "$SOURCE"/*.c -o libunmapped.so
    for library in "$builds/libfuzzed.so" ./libunmapped.so; do
        run -2 callfuzz cov work -l "$library"
        contains "$output" 'is not a coverage build; compile and link it with clang -fprofile'
    done
    run -2 callfuzz cov work -l "$builds/libsign.so"
    contains "$output" 'not the library that was fuzzed, as it does not define counted_leave'
    [ ! -e work/.callfuzz-stage ]
}

@test "tools of another version of LLVM are not used" {
    enqueue one 0 sign 1
    LC_ALL=C sed -E 's/clang version [0-9]{2}/clang version 99/' "$builds/libboth.so" >libboth.so
    run -2 callfuzz cov work -l ./libboth.so
    contains "$output" 'llvm-cov-99 and llvm-profdata-99 are not on PATH'
}

@test "an empty result is an error" {
    enqueue one 0 divide 1 0
    run -2 --separate-stderr callfuzz cov work -l "$builds/libboth.so" --json
    # shellcheck disable=SC2154 # `run` sets it.
    contains "$stderr" 'no program in the queue or the seeds can be counted'
    [ -z "$output" ]

    enqueue one 1 sign 1
    clang -fPIC -c "$SOURCE/sign.c"
    "${COVERAGE[@]}" -shared sign.o "$builds/leave.o" -o libhalf.so
    run -2 callfuzz cov work -l ./libhalf.so
    contains "$output" 'the programs cover no line of'
    [ ! -e work/coverage.profdata ]
}
