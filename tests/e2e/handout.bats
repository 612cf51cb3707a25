#!/usr/bin/env bats
# What callfuzz hands out does no harm and builds anywhere, and it reads back all that it writes.
# shellcheck disable=SC2016 # Dollar signs are part of the names.

load common

# Each has what troubles one of C, the shell, the linker, the loader and JSON.
ODD_FOLDERS=($'-Jos\303\251 \351 \'a\' "b" $c `d` \\ !%s */??' $'a,b:c\n$ORIGIN;\n')

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export AFL_QUIET=1 AFL_NO_AFFINITY=1
}

# Only the test's own folder can be changed.
in_own_folder() {
    mkdir -p "$BATS_TEST_TMPDIR/tmp"
    bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc \
        --bind "$BATS_TEST_TMPDIR" "$BATS_TEST_TMPDIR" --setenv TMPDIR "$BATS_TEST_TMPDIR/tmp" "$@"
}

command_of() {
    sed -n 's|^//   ||p' "$1"
}

# write_saver FOLDER: a library that copies a file to three places, and crashes if it starts with B.
write_saver() {
    mkdir -p -- "$1"
    echo 'int save(const char *path);' >"./$1/saver.h"
    cat >saver.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int save(const char *path)
{
    FILE *from = path ? fopen(path, "r") : NULL;
    int first = from ? getc(from) : EOF;
    const char *folders[] = {".", getenv("HOME"), getenv("TMPDIR")};
    for (int i = 0; i < 3; i++) {
        char name[4096];
        snprintf(name, sizeof name, "%s/notes", folders[i] ? folders[i] : ".");
        FILE *to = fopen(name, "w");
        if (to)
            fclose(to);
    }
    return first == 'B' ? *(volatile int *)8 : 0;
}
END
    printf '%s\n' '<0> load char[] = "B"' '<1> file read <0>' 'call save ? (<1>)' >crash.txt
}

@test "a reproducer works in a folder of its own, removes it, and says that it is not sandboxed" {
    write_saver .
    build_library libsaver.so saver.c
    callfuzz build -o work -H saver.h -l ./libsaver.so
    SECRET=hunter2 run -1 callfuzz triage work crash.txt
    grep 'is not sandboxed' work/findings/*/repro.c
    grep '^This program is not sandboxed' work/findings/*/report.md
    run ! grep -r hunter2 work

    mkdir mine tmp
    cp work/findings/*/repro.c mine
    cd mine
    dash -c "$(command_of repro.c)"
    echo precious | tee file{0,1,2} notes ../tmp/notes
    run -0 in_own_folder env HOME="$PWD" timeout 20 sh -c \
        './repro; echo "status $?"; until [ "$(ls ../tmp)" = notes ]; do sleep 0.1; done'
    contains "$output" 'status 139'
    [[ $(cat file{0,1,2} notes ../tmp/notes | uniq -c) == *'5 precious' ]]
    [[ $(echo *) == 'file0 file1 file2 notes repro repro.c' ]]
}

@test "a reproducer builds in dash and finds its library, whatever the folder is called" {
    local folder soname=
    for folder in "${ODD_FOLDERS[@]}"; do
        rm -rf work
        write_saver "$folder"
        build_library "./$folder/libsaver.so" saver.c ${soname:+"$soname"}
        callfuzz build -o work -H "./$folder/saver.h" -l "./$folder/libsaver.so" -- -std=c11
        run -1 callfuzz triage work crash.txt
        cp work/findings/*/repro.c .
        dash -c "$(command_of repro.c) -Wall -Wextra -Werror"
        run -139 in_own_folder ./repro
        soname=-Wl,-soname,libsaver.so
    done
}

@test "a campaign is triaged inside such a folder too" {
    local folder=${ODD_FOLDERS[0]}$'\n'
    write_saver "$folder"
    build_library "./$folder/libsaver.so" saver.c
    callfuzz build -o "./$folder/work" -H "./$folder/saver.h" -l "./$folder/libsaver.so"
    run -1 --separate-stderr callfuzz triage "./$folder/work" crash.txt --json
    holds '.[0].reproduced' <<<"$output"
}

@test "the commands of --dry-run work in dash, whatever the folder is called" {
    local folder=${ODD_FOLDERS[0]}$'\n'
    write_saver "$folder"
    build_library "./$folder/libsaver.so" saver.c
    callfuzz fuzz -o "./$folder/work" -H "./$folder/saver.h" -l "./$folder/libsaver.so" -V 1 \
        --dry-run >commands
    env "${RUN_ANYWHERE[@]}" dash commands
    grep -E '^execs_done +: [1-9]' "./$folder/work/out/default/fuzzer_stats"
}

@test "a test's reproducer reads its data, and leaves the project as it was" {
    local folder=$PWD/$'Jos\303\251 \'a\' "b" $c \\ */??/\n'
    mkdir -p "$folder/data"
    cd "$folder"
    echo 'int step(const char *path, int mode);' >step.h
    printf '%s\n' '#include <stdio.h>' 'int step(const char *path, int mode) {' \
        'return !fopen(path, "r") ? -1 : mode == 7 ? *(volatile int *)8 : 0; }' >step.c
    printf '%s\n' '#include "step.h"' '#include <stdio.h>' 'int utc_step(void) {' \
        'fopen("log", "w"); return step("data/input", 1); }' >test.c
    echo text >data/input
    build_library libstep.so step.c
    jq -n --arg d "$folder" '["step.c", "test.c"] |
        map({directory: $d, file: ., arguments: ["cc", "-c", .]})' >compile_commands.json
    callfuzz drivers -o work -p . -H step.h -l ./libstep.so test.c
    LC_ALL=C sed 's/\xe1n\x01/\xe1n\x07/' work/seeds/* >input
    run ! cmp input work/seeds/*
    run -1 callfuzz triage work input
    cp work/findings/*/repro.c .
    grep 'is not sandboxed' repro.c
    echo precious >log
    run -139 in_own_folder dash -c "$(command_of repro.c)"
    [[ $(<log) == precious ]]
    CXXFLAGS=-fsanitize=fuzzer dash work/build.sh fuzzer -xc step.c
}

@test "programs and rules read back, whatever functions, types and fields are called" {
    local long name declarations
    long=$(printf 'x%.0s' {1..5000})
    declarations="typedef enum { \$A, É, non_zero } \$e; typedef struct { char *é; \$e $long; } größe_$long;"
    local names=(größe '$ret' 'a$b' call load func null len file "${long}1")
    for name in "${names[@]}"; do
        declarations+="int $name(größe_$long *p);"
    done
    build_own "$declarations" "$(printf "int %s(größe_$long *p) { return *p->é + p->$long; }\n" "${names[@]}")" -w
    callfuzz learn work
    run -0 --separate-stderr callfuzz rules work
    [[ -z $stderr ]]
    for name in "${names[@]}"; do
        contains "$output" "func ${name}[\$0] = \$non_null"
    done
    for name in "${names[@]}"; do
        printf '%s\n' '<0> load char[] = "a"' "<1> load größe_$long = {é: &<0>, $long: É}" \
            "<2> load größe_$long* = &<1>" "<3> call $name ? (<2>)" >program
        callfuzz pack work program -o packed
        callfuzz show work packed | diff program -
    done
    run -0 callfuzz run work program
    contains "$output" 98
    callfuzz export work program >repro.c
    dash -c "$(command_of repro.c) -Wall -Wextra -Werror"
}

@test "a recorded seed holds nothing from the environment that the test passed on" {
    build_own 'int count(const char *text);' 'int count(const char *text) { return (int)strlen(text); }'
    printf '%s\n' '#include "own.h"' '#include <stdio.h>' '#include <stdlib.h>' 'int main(void) {' \
        'char text[64]; sprintf(text, "key=%s;", getenv("SECRET")); return !count(text); }' >test.c
    afl-clang-fast test.c ./libown.so -o test
    SECRET=hunter2 callfuzz record work -- ./test
    callfuzz show work work/seeds/test-count-* | grep -F '"key=xxxxxxx;"'
}
