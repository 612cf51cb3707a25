#!/usr/bin/env bats
# `diff`: where two builds of a library behave differently.
# shellcheck disable=SC2016 # The dollars are those of jq.

load common

# other FLAG...: builds the library again, as ./libother.so.
other() {
    cc -fPIC -shared "$BATS_FILE_TMPDIR/own.c" -o libother.so "$@"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_own '#include <stdio.h>
        typedef struct box box;
        struct pair { char first; int second; };
        struct note { char *unset; int number; };
        struct note *note_new(void);
        int note_read(const struct note *note), scale(unsigned char a, unsigned char b);
        box *box_new(void);
        void box_fill(box *box, unsigned char amount), box_free(box *box);
        int box_get_level(const box *box), twice(short n), fresh(void), check(unsigned char n);
        const char *motto(void);
        const unsigned char *table(void);
        unsigned char *pack(void);
        const int *counts(void);
        void point(unsigned char bytes[16]);
        void *place(void), split(short n, struct pair *pair), greet(FILE *stream);' '
        #ifndef EDIT
        #define EDIT 0
        #endif
        struct box { int level; };
        box *box_new(void) { return calloc(1, sizeof(box)); }
        void box_fill(box *box, unsigned char amount) { box->level = amount + (EDIT == 1); }
        void box_free(box *box) { free(box); }
        int box_get_level(const box *box) { return box->level; }
        struct note *note_new(void) { struct note *n = malloc(sizeof *n); if (n) n->number = 1; return n; }
        int note_read(const struct note *note) { return note->number + (EDIT == 10); }
        int scale(unsigned char a, unsigned char b) { return a * b + (EDIT == 11) * (a / 64) * (b / 64); }
        void point(unsigned char bytes[16]) { const char *own = motto(); if (bytes) memcpy(bytes + 8, &own, 8); }
        int twice(short n) { return 2 * n + (EDIT == 2); }
        const char *motto(void) { return EDIT == 3 ? "new\033[1m */" : "old"; }
        void split(short n, struct pair *pair)
        {
            memset(pair, EDIT, sizeof *pair);
            pair->first = 1;
            pair->second = n + (EDIT == 4);
        }
        void greet(FILE *stream)
        {
            fputs("h", stream);
            if (EDIT)
                fflush(stream);
            fputs(EDIT == 5 ? "i" : "o", stream);
        }
        int check(unsigned char n) { if (EDIT == 6) abort(); while (EDIT == 14) __asm__ volatile(""); return n; }
        const unsigned char *table(void) { static const unsigned char all[] = {1, 2, 3, EDIT}; return all; }
        unsigned char *pack(void) { unsigned char *p = malloc(9); return p ? memcpy(p, EDIT == 12 ? "\0b" : "\0a", 2) : p; }
        const int *counts(void) { static const int all[] = {EDIT == 13}; return all; }
        void *place(void) { static char room[16]; return room + EDIT; }
        #if EDIT != 7
        int fresh(void) { volatile int room[16]; return room[EDIT]; }
        #endif'
    callfuzz learn work
    callfuzz fuzz work -V 3 -s 1 || true
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR/work" work
}

@test "addresses, padding, uninitialised values, the end of a table and how output is cut are no difference" {
    other -O2 -DEDIT=9
    run -0 callfuzz diff work -l ./libother.so
    contains "$output" '0 functions behaved differently in '
    callfuzz diff work -l ./libother.so --json | holds '. == []'
}

# differs EDIT FUNCTION PHRASE
differs() {
    other "-DEDIT=$1"
    callfuzz diff work -l ./libother.so --json >found.json || (($? == 1))
    holds --arg name "$2" --arg phrase "$3" \
        'length == 1 and (.[0] | .function == $name and (.reason | contains($phrase)))' found.json
    [[ $(ls work/differences) == "$2" ]]
}

@test "each way of differing is found, in that function alone" {
    differs 1 box_get_level 'its result'
    [[ $(grep -c ' call ' work/differences/box_get_level/program.txt) == 3 ]]
    differs 3 motto 'the string that it gives: "old" with the campaign'
    differs 4 split 'what it writes to an argument, at byte 4'
    differs 5 greet 'what it prints or writes to a file'
    cp work/differences/greet/repro.c .
    build_as_told repro.c
    [[ $(confined "$PWD/repro") == '68 6f ' ]]
    differs 6 check 'whether it returns'
    differs 12 pack 'what its pointer leads to, at byte 1'
    differs 13 counts 'what its pointer leads to'
    differs 14 check 'whether it returns'
}

@test "an uninitialised field hides no later difference, and values beyond the queue's are tried" {
    differs 10 note_read 'its result'
    differs 11 scale 'its result'
}

@test "the reproducer prints the value that differs" {
    differs 3 motto 'the string'
    cp work/differences/motto/repro.c .
    build_as_told repro.c
    [[ $(confined "$PWD/repro") == old ]]
    [[ $(confined env LD_PRELOAD="$PWD/libother.so" "$PWD/repro") == 'new\x1b[1m */' ]]
    run -1 callfuzz diff work -l ./libother.so
    [[ $output != *$'\033'* ]]
}

@test "a function that the other build lacks is named, and the rest is compared" {
    other -DEDIT=7
    run -0 callfuzz diff work -l ./libother.so
    contains "$output" 'lacks these functions, so their programs are left out: fresh'
}

@test "a wrong build is an error, and leaves the last differences" {
    differs 2 twice 'its result'
    run -2 callfuzz diff work
    contains "$output" 'name it with -l'
    run -2 callfuzz diff work -l ./missing.so
    contains "$output" missing.so
    run -2 callfuzz diff work -l z
    contains "$output" "lacks most of the campaign's functions"
    [[ -s work/differences/twice/repro.c ]]
}
