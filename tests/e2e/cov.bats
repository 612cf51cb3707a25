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

# functions [OPTION]...: a line for each, with its file, lines and branches.
functions() {
    callfuzz cov work --json "$@" |
        jq -c '.functions[] | [.function, (.file | sub(".*/"; "")), .lines[], .branches[]]'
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

@test "each function is counted, the least covered first" {
    enqueue one 0 sign 1
    enqueue one 1 divide 4 2
    enqueue one 2 visit
    local rows='["counted_make","leave.c",0,7,0,2]
["counted_leave","leave.c",0,3,0,0]
["counted_sign","sign.c",5,7,2,4]
["counted_visit","sign.c",5,6,1,2]
["counted_divide","sign.c",3,3,0,0]'
    [ "$(functions -l "$builds/libboth.so")" = "$rows" ]
    [ "$(functions -l "$builds/libsign.so" -l "$builds/libleave.so")" = "$rows" ]
    run -0 callfuzz cov work -l "$builds/libboth.a"
    [ "$(grep -o 'counted_[a-z]*' <<<"$output" | xargs)" = 'counted_make counted_leave counted_sign counted_visit' ]
    [[ $output =~ \ 5\ of\ 7\ +71\.4%\ +2\ of\ 4\ +50\.0%\ +counted_sign\ \(sign\.c\) ]]
    contains "$output" 'Functions: 3 of 5 entered, and 1 covered in full; --all lists every one.'
}

@test "static functions count once, wherever their sources were and whether or not they remain" {
    enqueue one 0 sign 1
    mkdir 'my: source'
    cp "$SOURCE"/* 'my: source'
    echo 'static int shared(void) { return 1; }' >>'my: source/counted.h'
    echo 'int left(void) { return shared(); }' >>'my: source/leave.c'
    sed -i 's/return 1;/return shared();/' 'my: source/sign.c'
    printf 'int spare%s(void) { return 0; }\n' {1..20} >>'my: source/sign.c'
    "${COVERAGE[@]}" -shared 'my: source'/*.c -o libabsolute.so
    "${COVERAGE[@]}" -shared -fcoverage-compilation-dir=. 'my: source'/*.c -o librelative.so
    rm -r 'my: source'
    functions -l ./libabsolute.so >absolute
    [ "$(grep shared absolute)" = '["shared","counted.h",1,1,0,0]' ]
    functions -l ./librelative.so | diff - absolute
    [ "$(callfuzz cov work -l ./libabsolute.so | grep -c '\.[ch])$')" = 15 ]
    [ "$(callfuzz cov work -l ./libabsolute.so --all | grep -c '\.[ch])$')" = 27 ]
}

@test "the report has the latest counts and their age, and does without damaged ones" {
    enqueue one 0 sign 1
    callfuzz cov work -l "$builds/libboth.so"
    callfuzz report work
    grep -E '<code>counted_sign</code>.* 5 of 7 lines .* 2 of 4 branches' work/report.html
    grep -E '<b>counted_sign</b>.*>5 of 7 lines<.*>2 of 4 branches<' work/report.html
    jq '.time -= 3 * 86400 | (.functions[0] | .function, .file) = "\"><script>"' work/coverage.json >older
    mv older work/coverage.json
    callfuzz report work
    grep -F '<b>3 days</b> before this page' work/report.html
    run -1 grep '<script' work/report.html

    cp "$FIXTURES/stored/coverage.json" work
    callfuzz report work
    grep -E 'All the code.* 12 of 20 lines' work/report.html
    sed -i 's/"covered":12/"covered":21/' work/coverage.json
    run -0 callfuzz report work
    contains "$output" 'coverage.json is damaged'
    run -1 grep 'All the code' work/report.html
    sed -i 's/"version":1/"version":2/' work/coverage.json
    run -2 callfuzz cov work -l "$builds/libboth.so"
    contains "$output" 'from a newer callfuzz'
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
