#!/usr/bin/env bats
# `export`: the files build by the command that they give, and run. tests/unit/gen/export_test.c
# compares what they do with the interpreter.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libtoy.so "$FIXTURES/toy/toy.c"
    callfuzz build -o toy -H "$FIXTURES/toy/toy.h" -l ./libtoy.so
    echo "func toy_consume[block] = \$malloc" >toy/user.rules
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    TOY=$BATS_FILE_TMPDIR/toy
}

# libfuzzer_driver PROGRAM: builds ./driver with libFuzzer, and the library's source in it.
libfuzzer_driver() {
    callfuzz export "$TOY" "$1" --driver >driver.c
    clang -Wall -Wextra -Werror -g -fsanitize=fuzzer,address -I"$FIXTURES/toy" driver.c \
        "$FIXTURES/toy/toy.c" -o driver
}

@test "a program reads as a person would write it" {
    cat >program <<'END'
<0> load toy_point = {x: 1, y: 2}
<1> load toy_point* = &<0>
<2> load int = 3
<3> call toy_move (<1>, <2>)
<4> load enum toy_colour = 5
<5> call toy_next_colour (<4>)
<6> call toy_counter_new (<5>)
<7> assert non_null(<6>)
<8> call toy_counter_free (<6>)
END
    callfuzz export "$TOY" program | sed -n '/^#include/,$p' >actual
    diff - actual <<'END'
#include "toy.h"

int main(void)
{
    enter_own_folder();

    toy_point point = {.x = 1, .y = 2};
    toy_move(&point, 3);
    enum toy_colour start = toy_next_colour(TOY_GREEN);
    toy_counter *counter = toy_counter_new(start);
    if (!counter)
        return 0;
    toy_counter_free(counter);
    return 0;
}
END
}

@test "awkward declarations compile cleanly and give the right results" {
    build_library libodd.so "$FIXTURES/gen/odd.c" -w
    callfuzz build -o odd -H "$FIXTURES/gen/odd.h" -l ./libodd.so
    callfuzz export odd "$FIXTURES/export/odd.txt" >repro.c
    gcc -Wall -Wextra -Werror -isystem "$FIXTURES/gen" -c repro.c
    sed -i '2s/ -I/ -isystem /' repro.c # The header itself draws warnings.
    build_as_told repro.c
    confined "$PWD/repro"
}

@test "the set-up runs first, and neither paths nor macros disturb the file" {
    local folder=$'a */ \'b\' $c \303\251'
    mkdir -p "$folder"
    printf '%s\n' '#define text 1' 'extern int make_file;' 'void prepare(void);' \
        'int is_ready(const char *path);' >"$folder/lib.h"
    printf '%s\n' '#include <stdio.h>' 'static int ready;' 'void prepare(void) { ready = 1; }' \
        'int is_ready(const char *path) { return ready && getc(fopen(path, "r")) == 120; }' >lib.c
    printf '%s\n' '#include "lib.h"' 'void callfuzz_init(void) { prepare(); }' >"$folder/init.c"
    build_library "$folder/libready.so" lib.c -Wl,-soname,libready.so.1
    callfuzz build -o work -H "$folder/lib.h" -l "$folder/libready.so" --init "$folder/init.c"
    printf '%s\n' '<0> load char[] = "x"' '<1> file read <0>' '<2> call is_ready (<1>)' \
        '<3> assert fatal non_null(<2>)' >program
    callfuzz export work program >repro.c
    build_as_told repro.c
    confined "$PWD/repro"

    rm "$folder/init.c"
    run -2 callfuzz export work program
    contains "$output" "put the --init file back"
}

@test "a driver leaks nothing and leaves no file, whichever way it ends" {
    libfuzzer_driver "$FIXTURES/export/owner.txt"
    printf '' >empty
    printf '\1oops' >unparsed
    printf '\0[1,2]' >asserted
    printf '\1[1,2]' >escaped
    confined "$PWD/driver" "$PWD"/{empty,unparsed,asserted,escaped,escaped}
    [ -z "$(ls scratch)" ]

    # The leak checker is awake: it objects once the tree is not released.
    sed -i '/^ *toy_json_delete(/s/.*/(void)object;/' driver.c
    clang -fsanitize=fuzzer,address -I"$FIXTURES/toy" driver.c "$FIXTURES/toy/toy.c" -o driver
    run ! confined "$PWD/driver" "$PWD"/{escaped,asserted}
    contains "$output" "LeakSanitizer"
}

@test "a driver releases by the rules: taken, borrowed, static and initialised objects" {
    build_library librulebook.so "$FIXTURES"/rulebook/*.c
    callfuzz build -o work -H "$FIXTURES/rulebook/rulebook.h" -l ./librulebook.so
    cp "$FIXTURES/rulebook/truth.rules" work/user.rules
    callfuzz export work "$FIXTURES/export/keeper.txt" --driver >driver.c
    clang -Wall -Wextra -Werror -fsanitize=fuzzer,address -I"$FIXTURES/rulebook" driver.c \
        "$FIXTURES"/rulebook/*.c -o driver
    confined "$PWD/driver" -runs=500 -seed=1
}

@test "a driver does not close a stream that the library has closed" {
    printf '%s\n' '#include <stdio.h>' 'int swallow(FILE *file);' >lib.h
    printf '%s\n' '#include "lib.h"' 'int swallow(FILE *file) { return fclose(file); }' >lib.c
    build_library libswallow.so lib.c
    callfuzz build -o work -H lib.h -l ./libswallow.so
    printf '%s\n' '<0> file write as stream' '<1> call swallow (<0>)' >program
    callfuzz export work program --driver >driver.c
    build_as_told driver.c
    confined "$PWD/driver" "$PWD/lib.h"
}

@test "a driver takes its values from the input, and keeps lengths true" {
    cat >program <<'END'
<0> load uint8_t[4] = "abcd"
<1> load uint8_t* = &<0>
<2> load size_t = len(<0>)
<3> call toy_sum (<1>, <2>)
<4> load unsigned = 10 in 10..13
<5> assert fatal ne(<3>, <4>)
END
    libfuzzer_driver program
    printf '\17\0\0\0\1\1\1\1\1\1\1\1\1\1' >ten # 15 folds to 11.
    printf '\17\0\0\0\1\1\1\1\1\1\1\1\1\2' >eleven
    confined "$PWD/driver" "$PWD/ten"
    run ! confined "$PWD/driver" "$PWD/eleven"
    contains "$output" "deadly signal"

    build_as_told driver.c # With afl-clang-fast.
    confined "$PWD/driver" "$PWD/ten"
    run ! confined "$PWD/driver" "$PWD/eleven"
}
