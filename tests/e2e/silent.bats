#!/usr/bin/env bats
# Faults that do not crash: failed steps, leaks, uninitialised results and round trips.
# shellcheck disable=SC2016 # The dollars are those of rules.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -O1 -g -fPIC -shared "$FIXTURES/mute/mute.c" -o libplain.so
    build_library libmute.so "$FIXTURES/mute/mute.c"
    callfuzz build -o learned -H "$FIXTURES/mute/mute.h" -l "$PWD/libmute.so"
    callfuzz learn learned
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR/learned" work
}

# with_text TEXT STATEMENTS: writes a program to a.txt, in which <1> is that text.
with_text() {
    echo "<0> load char[] = \"$1\"; <1> load const char* = &<0>; $2" >a.txt
}

# finds FILTER: a.txt gives one finding, of which that holds. Its reproducer is built as ./repro.
finds() {
    callfuzz triage work a.txt --json | tee /dev/stderr >found.json
    holds "length == 1 and (.[0] | .reproduced and $1)" found.json
    cp "$(jq -r '.[0].reproducer' found.json)" repro.c
    build_as_told repro.c
}

@test "a leak has the stack that allocated it, and LeakSanitizer confirms its reproducer" {
    with_text a '<2> call note_new (); call note_attach (<2>, <1>); call note_free (<2>)'
    finds '.verdict == "bug" and .kind == "leak" and .function == "note_free"
        and (.failed_allocation | not) and any(.stack[]; .function == "note_attach")'
    run ! confined "$PWD/repro"
    contains "$output" 'Direct leak of 1 byte(s) in 1 object(s)'
    contains "$output" 'in note_attach'
    contains "$output" 'leaked in 1 allocation(s)'
    run -1 callfuzz run work a.txt
    contains "$output" 'lost 2 bytes'
}

@test "a cache, a table that is made once and an object that is still held are no leaks" {
    with_text a 'call mute_remember (<1>); call mute_remember (<1>)
        <2> load unsigned char = 3; call mute_square (<2>)
        <3> call note_new (); call note_attach (<3>, <1>); call mute_shout ? (<1>)'
    callfuzz run work a.txt
}

@test "a leak between two functions is unconfirmed where the caller may have had a duty" {
    rm -r work
    build_own 'enum form { PLAIN, NAMED }; struct cell;
        struct cell *cell_new(enum form form); void cell_name(struct cell *cell), cell_free(struct cell *cell);
        struct pot; struct pot *pot_new(void);
        void pot_fill(struct pot *pot), pot_lend(struct pot *pot), pot_turn(struct pot *pot), pot_free(struct pot *pot);' '
        struct cell { enum form form; void *name; };
        struct cell *cell_new(enum form form) { struct cell *c = calloc(1, sizeof *c); c->form = form; return c; }
        void cell_name(struct cell *c) { c->name = realloc(c->name, 1); }
        void cell_free(struct cell *c) { if (c->form == NAMED) free(c->name); free(c); }
        struct pot { int is_lent; void *soup; };
        struct pot *pot_new(void) { return calloc(1, sizeof(struct pot)); }
        void pot_fill(struct pot *p) { p->soup = realloc(p->soup, 1); }
        void pot_lend(struct pot *p) { p->is_lent = 1; }
        void pot_turn(struct pot *p) { p->soup = NULL; }
        void pot_free(struct pot *p) { if (!p->is_lent) free(p->soup); free(p); }' -O0
    echo '<0> load enum form = PLAIN; <1> call cell_new (<0>); call cell_name (<1>); call cell_free (<1>)' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("the kind of object that cell_new"))'
    echo '<0> call pot_new (); call pot_fill (<0>); call pot_lend (<0>); call pot_free (<0>)' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("it takes pot_lend too"))'
    echo '<0> call pot_new (); call pot_fill (<0>); call pot_turn (<0>)' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("not be meant to follow pot_fill"))'
}

@test "a reproducer fails the same allocation by itself" {
    echo '<0> call shelf_new (); <1> load int = 1
        call shelf_push_twice ? (<0>, <1>) failing allocation 2' >a.txt
    finds '.verdict == "bug" and .kind == "null-access" and .failed_allocation'
    run -139 confined "$PWD/repro"
    sed -i 's/allocation 2/allocation 1/' a.txt
    run -0 callfuzz run work a.txt
    contains "$output" '-1'
}

@test "an allocation that a dependency does not check is no bug of the library's" {
    rm -r work
    echo '#include <stdlib.h>
        int careless(void) { char *volatile p = malloc(1); *p = 1; free(p); return 0; }' >dependency.c
    cc -fPIC -shared dependency.c -o libdependency.so
    build_own 'int outer(void), careful(void);' 'int careless(void); int outer(void) { return 1 + careless(); }
        int careful(void) { void *volatile p = malloc(1); free(p); return 0; }' "$PWD/libdependency.so"
    echo 'call outer ? () failing allocation 1' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("that is in libdependency.so"))'
}

@test "a reproducer fails the same read by itself" {
    echo '<0> load char[] = "a"; <1> file read <0> as stream
        call mute_first_byte ? (<1>) failing read 1' >a.txt
    finds '.verdict == "bug" and .kind == "double-free" and (.failed_allocation | not)'
    run -134 confined "$PWD/repro"
    contains "$output" 'double free'
}

@test "a library that never checks, or aborts on purpose, gets one finding for all its allocations" {
    local check
    for check in '' 'if (!p) abort();'; do
        rm -rf work
        build_own 'int one(void), two(void), three(void);' \
            "#define USE(name) int name(void) { char *volatile p = malloc(4); $check *p = 1; free(p); return 0; }
             USE(one) USE(two) USE(three)" -O0
        callfuzz learn work
        echo 'call one ? () failing allocation 1' >a.txt
        sed s/one/two/ a.txt >b.txt
        callfuzz triage work a.txt b.txt --json |
            holds 'length == 1 and (.[0] | .verdict == "hardening" and .failed_allocation and .inputs == 2)'
    done
}

@test "the reproducer of an uninitialised result prints another value under each of its settings" {
    local call setting
    for call in '<2> call tally_new (); call tally_get_largest ? (<2>)' 'call mute_sign ? (<1>)' \
        'call mute_initials ? (<1>)'; do
        with_text '~' "$call"
        finds '.verdict == "unconfirmed" and .kind == "uninitialised"'
        while read -ra setting; do
            confined env "${setting[@]}" "$PWD/repro"
        done < <(sed -n 's|^//   \(.*GLIBC_TUNABLES=\)|\1|p' repro.c) >shown
        [[ $(sort -u shown | wc -l) == 2 ]]
    done
}

@test "padding, spare room and what a failed call leaves are no uninitialised results" {
    with_text a '<2> load struct summary = {}; <3> load struct summary* = &<2>
        call mute_summarise ? (<1>, <3>); call mute_shout ? (<1>)
        <4> load int = 1; call mute_scratch ? (<4>)'
    callfuzz run work a.txt
    with_text '' '<2> load int = 0; <3> load int* = &<2>; call mute_measure ? (<1>, <3>)'
    callfuzz triage work a.txt --json | holds 'map(.verdict) == ["misuse"]'
}

@test "what follows a terminator, or a field that may not be in use, is unconfirmed" {
    rm -r work
    build_own 'struct digit { int ok, value; }; struct digit digit_of(void); void name_get(char out[32]);' '
        struct digit digit_of(void) { struct digit made; made.ok = 0; return made; }
        void name_get(char out[32]) { char made[32]; strcpy(made, "a"); memcpy(out, made, 32); }' -O0
    echo 'call digit_of ? ()' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("may not be in use"))'
    echo '<0> load char[32] = {}; <1> load char* = &<0>; call name_get ? (<1>)' >a.txt
    finds '.verdict == "unconfirmed" and (.reason | contains("past a terminator"))'
}

@test "a tagged or a disguised pointer that the library frees later is no bug" {
    rm -r work
    build_own 'void tag(void), shift(void), done(void);' '
        static size_t tagged[8], tags; static char *shifted[8]; static int shifts;
        void tag(void) { tagged[tags++ % 8] = (size_t)malloc(8) | (size_t)0xfffc << 48; }
        void shift(void) { shifted[shifts++ % 8] = (char *)malloc(8) - 4096; }
        void done(void) { while (shifts > 0) free(shifted[--shifts % 8] + 4096); }' -O0
    echo 'call tag ? ()' >a.txt
    callfuzz run work a.txt
    echo 'call shift ? ()' >a.txt
    callfuzz triage work a.txt --json | holds 'map(.reason) == ["The memory is freed by done."]'
}

@test "an abort after a failed write is a choice, and a stream's buffer is no checked allocation" {
    rm -r work
    build_own '#include <stdio.h>
        void put(FILE *f), say(FILE *f), shout(FILE *f); int one(void);' '
        void put(FILE *f) { if (fwrite("ab", 1, 2, f) != 2) abort(); }
        void say(FILE *f) { fputc(1, f); } void shout(FILE *f) { fputc(2, f); }
        int one(void) { char *volatile p = malloc(4); *p = 1; free(p); return 0; }' -O0
    echo '<0> file write as stream; call put ? (<0>) failing write 1' >a.txt
    finds '.verdict == "hardening" and (.reason | contains("on purpose after a failed write"))'
    echo '<0> file write as stream; call say ? (<0>)' | callfuzz pack work /dev/stdin -o work/seeds/say
    echo 'call one ? () failing allocation 1' >a.txt
    finds '.verdict == "hardening" and (.reason | contains("1 of the 1 that"))'
}

@test "a static library may have a write of its own" {
    echo 'int twice(int n);' >own.h
    echo 'long write(int fd, const void *bytes, unsigned long size) { return size; }
        int twice(int n) { return n > 9 ? 0 : 2 * n; }' >own.c
    AFL_QUIET=1 afl-clang-fast -fPIC -c own.c
    ar rcs libown.a own.o
    run -0 callfuzz build -o other -H own.h -l ./libown.a
    contains "$output" '1 function to call'
}

@test "a broken round trip is a bug only once the user states the pair" {
    echo '<0> call dial_new (); <1> load int = 16777216; call dial_set_angle (<0>, <1>)
        <3> call dial_get_angle ? (<0>); assert same(<3>, <1>)' >a.txt
    finds '.verdict == "unconfirmed" and .kind == "round-trip"'
    run ! confined "$PWD/repro"
    jq -r '.[0].reason | sub(".*user.rules: "; "")' found.json >work/user.rules
    [[ $(<work/user.rules) == 'func dial_get_angle[$ret] = $undoes(dial_set_angle)' ]]
    callfuzz triage work --json | holds 'map(.verdict) == ["bug"]'
}

has_all_faults() {
    local name
    for name in {note_set_title,note_free,mute_check_pair},leak {shelf_push_twice,mute_join},null \
        shelf_free,double mute_first_byte,double {tally_get_largest,mute_sign,mute_initials},uninit \
        {dial_get_angle,mute_runs_decode,mute_number_parse},round; do
        compgen -G "work/faults/$name*" >/dev/null || return
    done
}

@test "fuzzing finds every planted fault, and calls nothing else a bug" {
    fuzz_until has_all_faults || ls work/faults
    callfuzz triage work --json | tee /dev/stderr >found.json
    holds 'map(select(.verdict == "bug") | [.kind, .failed_allocation]) | group_by(.) | map(.[0] + [length])
        == [["double-free", false, 1], ["double-free", true, 1], ["leak", false, 3], ["null-access", true, 2]]' found.json
    holds '[.[] | select(.verdict == "unconfirmed") | .function] | sort
        == ["dial_get_angle", "mute_initials", "mute_number_parse", "mute_runs_decode", "mute_sign",
            "tally_get_largest"]' found.json

    # No look-alike was among them, as none is left once the faults are mended.
    build_library libmended.so "$FIXTURES/mute/mute.c" -DMENDED
    callfuzz build -o work -H "$FIXTURES/mute/mute.h" -l ./libmended.so
    callfuzz triage work --json | holds 'all(.verdict == "hardening" or .verdict == "misuse")'
}

@test "a library with no instrumentation and no symbols shows them too" {
    strip "$BATS_FILE_TMPDIR/libplain.so" -o libplain.so
    callfuzz build -o work -H "$FIXTURES/mute/mute.h" -l ./libplain.so
    with_text a= 'call mute_check_pair ? (<1>)'
    finds '.verdict == "bug" and .kind == "leak"'
    with_text a 'call mute_initials ? (<1>)'
    finds '.verdict == "unconfirmed" and .kind == "uninitialised"'
    with_text a 'call mute_join ? (<1>, <1>) failing allocation 1'
    finds '.verdict == "bug" and .failed_allocation'
}

@test "a library with AddressSanitizer shows them too" {
    AFL_USE_ASAN=1 build_library libchecked.so "$FIXTURES/mute/mute.c"
    callfuzz build -o work -H "$FIXTURES/mute/mute.h" -l ./libchecked.so
    with_text a= 'call mute_check_pair ? (<1>)'
    finds '.verdict == "bug" and .kind == "leak"'
    run ! confined "$PWD/repro"
    contains "$output" 'Direct leak of 2 byte(s)'
    with_text a 'call mute_initials ? (<1>)'
    finds '.verdict == "unconfirmed" and .kind == "uninitialised"'
    with_text a 'call mute_join ? (<1>, <1>) failing allocation 1'
    finds '.verdict == "bug" and .failed_allocation'
    run ! confined "$PWD/repro"
    contains "$output" 'in mute_join'
}

@test "a library with MemorySanitizer is refused, with the reason" {
    clang -fsanitize=memory -fPIC -shared "$FIXTURES/mute/mute.c" -o libmsan.so
    run -2 callfuzz build -o other -H "$FIXTURES/mute/mute.h" -l ./libmsan.so
    contains "$output" 'has MemorySanitizer, which callfuzz cannot run; build it without'
}

@test "failures and round trips survive the binary form, and wrong ones are refused" {
    with_text a '<2> call mute_shout ? (<1>) failing write 300; assert same(<2>, <1>); assert alike(<2>, <1>)'
    callfuzz pack work a.txt -o packed
    run -0 callfuzz show work packed
    contains "$output" $'(<1>) failing write 300\n<3> assert same(<2>, <1>)\n<4> assert alike(<2>, <1>)'
    with_text a 'call mute_shout (<1>) failing allocation 0'
    run -2 callfuzz show work a.txt
    contains "$output" 'counted from 1'
    with_text a 'call mute_shout (<1>) failing open 1'
    run -2 callfuzz show work a.txt
    contains "$output" 'allocation, read or write'
    with_text a '<2> call mute_sign (<1>) failing read 1; repeat 2 (<2>)'
    run -2 callfuzz show work a.txt
    contains "$output" 'cannot be repeated'
}
