#!/usr/bin/env bats
# `fuzz --project`: from a source tree to findings, coverage and the report.
# shellcheck disable=SC2016,SC2030,SC2031 # The dollars are those of make, CMake and jq; `run` sets output.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$FIXTURES/notes" tree
}

listing() {
    find tree -printf '%p %s %T@\n' | sort
}

# fuzz_all SYSTEM [OPTION]...: it works, learns from the source and the test, and leaves the tree alone.
fuzz_all() {
    local before
    before=$(listing)
    callfuzz fuzz -o work --project tree -V 2 -s 1 --json "${@:2}" >all.json 2>log || { cat log && false; }
    cat log
    [[ $(listing) == "$before" ]]
    holds --arg system "$1" '.system == $system' work/project.json
    holds --arg file "$PWD/tree/src/notes.c" '.functions == {total: 5, reached: 5} and .executions > 100
        and .coverage.lines.covered > 25 and .coverage.files[0].file == $file
        and (.coverage.functions | length) == 6 and (.report | endswith("report.html"))' all.json
    grep -q 'from the source of 5 of 5 functions' log
    grep -qr 'a note that only the test knows' work/seeds
    run ! grep warning log
}

use_make() {
    printf '%s\n' 'CC = gcc' 'libnotes.a: src/notes.o' '	ar rc $@ $^' \
        'check: libnotes.a' '	$(CC) tests/check.c libnotes.a -o check && ./check' "$@" >tree/Makefile
}

@test "a CMake tree, with tests that are off by default, samples and a dictionary" {
    cat >tree/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.10)
project(notes C)
option(NOTES_TESTS "" OFF)
add_compile_options(-Werror -flto)
file(WRITE ${CMAKE_SOURCE_DIR}/made-by-cmake "")
add_library(notes src/notes.c)
target_link_options(notes PRIVATE -Wl,--no-undefined)
install(TARGETS notes)
install(FILES include/notes.h include/notes.hpp.h DESTINATION include/notes)
install(FILES include/notes.h DESTINATION /nowhere)
if(NOTES_TESTS)
  enable_testing()
  add_executable(check tests/check.c)
  target_link_libraries(check notes)
  add_test(check check)
endif()
END
    echo '#include "notes.h"' >tree/include/notes.hpp.h
    echo 'sample=text' >tree/tests/one.note
    echo '"word="' >tree/notes.dict
    fuzz_all cmake
    grep -q 'Took in 1 sample and 1 dictionary word' log
    holds '.request.headers | map(split("/") | last) == ["notes.hpp.h"]' work/build.json
    [[ ! -e /nowhere ]]
}

@test "a Meson tree of two libraries, with configure flags" {
    cat >tree/meson.build <<'END'
project('notes', 'c')
assert(get_option('wanted'), 'give -Dwanted=true')
notes = library('notes', 'src/notes.c', install: true)
library('more', 'src/more.c', link_with: notes, install: true)
install_headers('include/notes.h')
test('check', executable('check', 'tests/check.c', link_with: notes))
END
    echo "option('wanted', type: 'boolean', value: false)" >tree/meson_options.txt
    echo 'void *notes_new(void); void *more(void) { return notes_new(); }' >tree/src/more.c
    run -2 callfuzz fuzz -o work --project tree -V 2
    contains "$output" "the step 'configure' of the build with AddressSanitizer failed; see $PWD/work/project/logs/"
    contains "$output" 'give -Dwanted=true'
    callfuzz fuzz -o work --project tree -V 2 --configure -Dwanted=true --json >all.json
    holds --arg file "$PWD/tree/src/notes.c" '.coverage.functions | any(.file == $file and .lines.covered > 0)' all.json
    grep -qr 'a note that only the test knows' work/seeds
}

@test "an autotools tree that has no configure script yet" {
    printf '%s\n' 'AC_INIT([notes], [1])' 'AM_INIT_AUTOMAKE([foreign subdir-objects])' AC_PROG_CC \
        AC_PROG_RANLIB 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >tree/configure.ac
    printf '%s\n' 'lib_LIBRARIES = libnotes.a' 'libnotes_a_SOURCES = src/notes.c' \
        'include_HEADERS = include/notes.h' 'check_PROGRAMS = probe' 'probe_SOURCES = tests/check.c' \
        'probe_LDADD = libnotes.a' 'TESTS = probe' >tree/Makefile.am
    fuzz_all autotools
}

@test "a Makefile that was built in already, whose commands cannot write or connect outside" {
    echo safe >canary
    cat >tree/connect.c <<'END'
#include <stdio.h>
#include <sys/socket.h>
int main(void) { puts(socket(AF_INET, SOCK_STREAM, 0) < 0 ? "no socket" : "a socket"); }
END
    printf '%s\n' 'project(notes C)' 'message(FATAL_ERROR unfinished)' >tree/CMakeLists.txt
    use_make "	echo gone >$PWD/canary || true" '	$(CC) connect.c -o connect && ./connect' \
        '	setsid sleep 300 & echo $$! >sleeper' 'install:' "	rm -f $PWD/canary"
    make -C tree libnotes.a
    fuzz_all make
    [[ $(<canary) == safe ]]
    grep -qx 'no socket' work/project/logs/coverage-make-test.log
    [[ ! -e /proc/$(<work/project/coverage/tree/sleeper) ]]
}

@test "a folder of C files with the campaign in it, in a path with a space" {
    echo 'int main(void) { return 0; }' >tree/src/tool.c
    mkdir 'a b' && mv tree 'a b' && cd 'a b'
    fuzz_all sources
    cd tree
    callfuzz fuzz -o work --project . -V 1
    run -0 callfuzz fuzz work -V 1
    [[ $output != *Building* ]]
}

@test "a single header, with its code behind a macro or inline" {
    mkdir one two
    printf '%s\n' 'int twice(short n);' '#ifdef ONE_IMPLEMENTATION' 'static int hidden(int n) { return n; }' \
        'int twice(short n) { return n > 5 ? 2 * hidden(n) : 0; }' '#endif' >one/one.h
    callfuzz fuzz -o work --project one -V 1 --json | holds '.functions == {total: 1, reached: 1} and .coverage.branches.covered == 2'
    sed -i 's/n > 5/n > 5 \&\& n != 9/' one/one.h
    callfuzz fuzz work -V 1 --json | holds '.coverage.branches.total == 4'
    echo 'static inline int at(const char *text) { char a[4] = {0}; return a[text && *text == 7 ? 4 : 0]; }' >two/two.h
    run -1 callfuzz fuzz -o other --project two -V 3 -s 1
    contains "$output" 'bug  at-'
}

@test "both builds are fuzzed, a fix is seen, and only what has changed is compiled again" {
    use_make 'libnotes.a: src/other.o' '.DEFAULT_GOAL = libnotes.a'
    echo 'int other;' >tree/src/other.c
    sed -i 's/define LONGEST_TITLE 7/define LONGEST_TITLE 8/' tree/src/notes.c
    run -1 callfuzz fuzz -o work --project tree -V 20 -s 1 --sarif out/all.sarif
    contains "$output" 'On the build for speed'
    contains "$output" 'bug  weigh_title-'
    holds '.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri == "src/notes.c"' out/all.sarif

    echo 'broken' >>tree/src/notes.c
    run -2 callfuzz triage work
    contains "$output" "the step 'compile' of the build with AddressSanitizer failed"
    contains "$output" 'notes.c:'
    # An older time, as after a checkout, must not make it pass for built.
    cp "$FIXTURES/notes/src/notes.c" tree/src && touch -d 2001-01-01 tree/src/notes.c
    run -0 callfuzz triage work
    contains "$output" 'gone  weigh_title-'
    grep -q notes.c work/project/logs/sanitised-make-compile.log
    run ! grep other.c work/project/logs/sanitised-make-compile.log
}

@test "the tests are taken from the build system that has them" {
    printf '%s\n' 'project(notes C)' 'add_library(notes src/notes.c)' >tree/CMakeLists.txt
    use_make
    fuzz_all cmake
}

@test "tests that cannot be built do not stop the rest" {
    echo broken >tree/tests/check.c
    use_make
    run -0 callfuzz fuzz -o work --project tree -V 1
    contains "$output" 'no test called the library'
    contains "$output" 'The report is'
}

@test "what is no project, or does not go with one, is refused" {
    mkdir empty full && touch full/mine
    run -2 callfuzz fuzz -o work --project missing
    contains "$output" 'there is no folder missing'
    run -2 callfuzz fuzz -o full --project tree
    contains "$output" 'is not a campaign folder'
    [[ $(ls full) == mine ]]
    run -2 callfuzz fuzz -o work --project empty
    contains "$output" 'has no build system, C file or header'
    run -2 callfuzz fuzz -o work --project tree --configure --with-nothing
    contains "$output" "takes a flag like '--with-nothing'"
    run -2 callfuzz fuzz -o work --project tree -l notes
    contains "$output" 'leave out -l'
    run -2 callfuzz fuzz work --skip notes_save
    contains "$output" 'give --project too'
    echo '{"version": 2}' >work/project.json
    run -2 callfuzz fuzz work
    contains "$output" project.json
}

# is_seen COMMAND: after that has given the library a fault, the next run finds it.
is_seen() {
    callfuzz fuzz -o work --project tree -V 1 -s 1
    eval "$1"
    run -1 callfuzz fuzz work -V 3 -s 1
    contains "$output" 'bug  weigh_title-'
}

@test "no edit leaves old code in use: an included C file, a renamed one, or a header behind a link" {
    local limit='#define LONGEST_TITLE'
    printf '%s\n' 'CC = /usr/bin/gcc' 'libnotes.a: $(patsubst %.c,%.o,$(wildcard src/[mn]*.c))' '	ar rc $@ $^' >tree/Makefile
    echo "$limit 7" | tee outside.c >tree/src/part.c
    sed -i '1i #include "part.c"' tree/src/notes.c
    cp -r tree clean
    is_seen "echo '$limit 99' >tree/src/part.c"
    rm -r tree work && cp -r clean tree
    is_seen "sed '1c $limit 99' tree/src/notes.c >tree/src/more.c && rm tree/src/notes.c"
    rm -r tree work && cp -r clean tree && ln -sf ../../outside.c tree/src/part.c
    is_seen "echo '$limit 99' >outside.c"
    rm tree/src/part.c && echo "$limit 7" >tree/src/part.c
    callfuzz triage work
    [[ $(<outside.c) == "$limit 99" ]]
}

@test "a copy of a checkout with its campaign fuzzes the copy, and a job's own files cost no build" {
    (cd tree && callfuzz fuzz -o work --project . -V 1 --sarif findings.sarif)
    run -0 callfuzz triage tree/work
    [[ $output != *'Building the project'* ]]
    cp -a tree copy
    sed -i 's/define LONGEST_TITLE 7/define LONGEST_TITLE 99/' copy/src/notes.c
    run -1 callfuzz fuzz copy/work -V 3 -s 1
}

@test "a study that a full disk has cut short is made again" {
    printf '%s\n' 'libnotes.a: src/notes.o' '	ar rc $@ $^' 'src/notes.o: src/notes.c' \
        '	case $$FULL$$PWD in 1*/coverage/tree) echo No space left on device; false ;; esac' '	$(CC) -c $< -o $@' >tree/Makefile
    FULL=1 run -2 callfuzz fuzz -o work --project tree -V 1
    contains "$output" 'a disk is full; make room'
    holds '.studied == null' work/project.json
    run -0 callfuzz fuzz work -V 1 --afl '-E 100'
    contains "$output" 'from the source of 5 of 5 functions'
    ln -sf /dev/full work/report.html
    run -2 callfuzz fuzz work -V 1 --afl '-E 100'
    contains "$output" 'there is no report'
    contains "$output" 'a disk is full; make room'
}

@test "what is damaged in a project's build is made again" {
    local file
    callfuzz fuzz -o work --project tree -V 1 --afl '-E 100'
    for file in headers install/lib/libproject.so install/include/notes.h flags; do
        file=work/project/sanitised/$file
        cp "$file" whole
        truncate -s 20 "$file"
        callfuzz triage work
        cmp whole "$file"
    done
}
