#!/usr/bin/env bats
# Libraries as they come: headers that need help, and the habits in tests/fixtures/habits.

load common

setup_file() {
    export WORK=$BATS_FILE_TMPDIR/work
    build_library "$BATS_FILE_TMPDIR/libhabits.so" "$FIXTURES/habits/habits.c" -O0
    callfuzz build -o "$WORK" -H "$FIXTURES/habits/habits.h" -l "$BATS_FILE_TMPDIR/libhabits.so"
    callfuzz learn "$WORK" -s 1
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# judge VERDICT REASON [RULE]... <PROGRAM: in a campaign of its own, since triage learns.
judge() {
    cat >program.txt
    cp -a "$WORK" work
    printf '%s\n' "${@:3}" >>work/user.rules
    callfuzz triage work program.txt --json >found.json || (($? == 1))
    cat found.json
    [[ $(jq -r '.[0].verdict' found.json) == "$1" ]]
    contains "$(jq -r '.[0].reason' found.json)" "$2"
}

@test "a macro that the header asks for gets the value that suits the library" {
    printf '%s\n' '#ifndef UNIT_WIDTH' '#error UNIT_WIDTH must be defined as 8 or 16.' '#endif' \
        '#define GLUE(a, b) a##b' '#define NAME(a, b) GLUE(a, b)' 'int NAME(count_, UNIT_WIDTH)(void);' >wide.h
    build_library libwide.so -xc - <<<'int count_16(void) { return 16; }'
    run -0 callfuzz build -o work -H wide.h -l ./libwide.so
    contains "$output" 'it is given -DUNIT_WIDTH=16'
    callfuzz export work work/seeds/first-count_16 | grep -F -- -DUNIT_WIDTH=16
}

@test "a header gets the neighbour that it needs first, and the folder of what it includes" {
    mkdir -p include/deep/parts
    echo 'typedef int part_id;' >include/deep/parts/base.h
    echo 'enum { PART_FIRST };' >include/names.h
    printf '%s\n' '#include <names.h>' 'int part_next(part_id id);' >include/deep/parts/next.h
    build_library libparts.so -xc - <<<'int part_next(int id) { return id + 1; }'
    run -0 callfuzz build -o work -H include/deep/parts/next.h -l ./libparts.so
    contains "$output" "-I$PWD/include \"$PWD/include/deep/parts/base.h\""
}

@test "a header that is not on the include path is found through the library's pkg-config file" {
    mkdir -p lib/pkgconfig far
    echo 'int far_away(void);' >far/far_away.h
    printf '%s\n' 'Name: any' 'Description: any' 'Version: 1' "Cflags: -I$PWD/far" 'Libs: -lfar' >lib/pkgconfig/any.pc
    build_library lib/libfar.so -xc - <<<'int far_away(void) { return 1; }'
    run -0 callfuzz build -o work -H far_away.h -l lib/libfar.so
    contains "$output" '1 function'
}

@test "every function has a working call, with global objects for arguments" {
    run -0 callfuzz export "$WORK" "$WORK/seeds/pilot-habits_count_letters-0"
    [[ $output == *'= &habits_latin;'* || $output == *'= habits_default;'* ]]
    [[ -e $WORK/seeds/pilot-habits_pool_ref-0 && -e $WORK/seeds/pilot-habits_pool_unref-0 ]]
    run -0 callfuzz status "$WORK" --json
    [[ $(jq .functions.total <<<"$output") == 24 ]]
}

@test "a start and an end stay one array's, and reading past the end is a bug" {
    run -0 callfuzz rules "$WORK"
    contains "$output" "habits_scan[\$1] = \$end_of(\$0)"
    contains "$output" "habits_scan[\$2] = \$within(\$0)"
    contains "$(callfuzz show "$WORK" "$WORK/seeds/pilot-habits_scan-0")" '= end(<'
    judge bug 'Data alone' <<'END'
<0> load unsigned char[3] = "ab!"
<1> load unsigned char* = &<0>
<2> load unsigned char* = end(<0>)
call habits_scan ? (<1>, <2>, <1>)
END
    holds '.[0].reproduced' found.json
}

@test "an abort in the library's error handler ends a program quietly, and another does not" {
    printf '<0> load int = 3\ncall habits_half (<0>)\n' >odd.txt
    run -0 callfuzz run "$WORK" odd.txt
    contains "$output" 'the library reported an error'
    sed s/3/100/ odd.txt >round.txt
    run -1 callfuzz run "$WORK" round.txt
}

@test "counted references raise no false alarm" {
    callfuzz build -o work -H "$FIXTURES/habits/habits.h" -l "$BATS_FILE_TMPDIR/libhabits.so" --only '*_pool_*'
    run -0 callfuzz fuzz work -V 2 -s 1
    contains "$output" 'Reached 3 of 24'
}

@test "an object of another kind is no bug" {
    judge misuse 'from the wrong function' <<'END'
<0> call habits_right ()
assert non_null(<0>)
call habits_left_level ? (<0>)
END
}

@test "an assertion that the caller could have asked about is a precondition" {
    judge hardening 'asserts a condition' <<'END'
<0> load struct pool* = null
<1> load struct pool** = &<0>
<2> load int = 1
call habits_pool_new (<1>, <2>)
assert non_null(<0>)
call habits_drain ? (<0>)
END
}

@test "a field that nothing has set is no bug" {
    judge misuse 'comes first' "func habits_job_fail[\$0][reporter] = \$any" <<'END'
<0> load struct job = {}
<1> load struct job* = &<0>
call habits_job_init (<1>)
call habits_job_fail ? (<1>)
END
}

@test "a made-up struct with a callback missing is misuse" {
    judge misuse 'set reporter by hand' "func habits_job_fail[\$0][reporter][report] = \$any" <<'END'
<0> load struct job = {}
<1> load struct job* = &<0>
call habits_job_init (<1>)
<2> load struct reporter = {}
update <0>[reporter] = &<2>
call habits_job_fail ? (<1>)
END
}

@test "overwriting the library's pointer is misuse" {
    judge misuse 'set digits by hand' <<'END'
<0> load struct job = {}
<1> load struct job* = &<0>
call habits_job_init (<1>)
<2> load long[] = {7}
update <0>[digits] = &<2>
call habits_job_grow ? (<1>)
END
}

@test "a count that is changed by hand beside the library's buffer is no bug" {
    judge misuse 'set used by hand' <<'END'
<0> load struct job = {}
<1> load struct job* = &<0>
call habits_job_init (<1>)
<2> load int = 5
update <0>[used] = <2>
call habits_job_grow ? (<1>)
END
}

@test "a missing callback for writing is no bug" {
    judge hardening 'NULL for argument 0 (write_func)' "func habits_sink[write_func] = \$any" <<'END'
<0> load void* = null
<1> call habits_sink (<0>)
assert non_null(<1>)
call habits_sink_put ? (<1>)
END
}

@test "a state of made-up bytes is misuse" {
    judge misuse 'not initialised' <<'END'
<0> load struct hash_state = {opaque: {9}}
<1> load struct hash_state* = &<0>
call habits_hash_final ? (<1>)
END
}

@test "a key that is as long as the message by chance is misuse" {
    judge misuse 'how small argument 2 (key)' "func habits_seal[key] = \$any" <<'END'
<0> load unsigned char[1] = "k"
<1> load unsigned char* = &<0>
<2> load unsigned char[1] = "k"
<3> load unsigned char* = &<2>
<4> load size_t = len(<2>)
call habits_seal ? (<1>, <4>, <3>)
END
}

@test "samples for one channel, given to an object for two, are no bug" {
    judge unconfirmed 'whatever its bytes are' "func habits_mix[samples] = \$any" "func habits_mix[count] = \$len(samples)" <<'END'
<0> load int = 2
<1> call habits_mixer (<0>)
assert non_null(<1>)
<2> load short[] = {1, 2, 3}
<3> load short* = &<2>
<4> load int = len(<2>)
call habits_mix ? (<1>, <3>, <4>)
END
}

@test "a range that ends before it starts is no bug" {
    judge unconfirmed 'may be at odds' <<'END'
<0> load unsigned = 5
<1> load unsigned = 4
call habits_span ? (<0>, <1>)
END
}

@test "a function that only an included header has, under another prefix, is taken for internal" {
    echo 'int halve_down(int by); int box_share(int by);' >inner.h
    { echo '#include "inner.h"' && printf 'int box_get%d(void);\n' {1..10}; } >box.h
    build_library libbox.so -xc - <<<'int halve_down(int by) { return 8 / (by - 2); }
        int box_share(int by) { return 9 / (by - 2); }'
    callfuzz build -o work -H box.h -l ./libbox.so
    for name in halve_down box_share; do
        printf '<0> load int = 2\ncall %s ? (<0>)\n' "$name" >"$name.txt"
    done
    run -1 --separate-stderr callfuzz triage work halve_down.txt box_share.txt --json
    [[ $(jq -c 'map([.function, .verdict])' <<<"$output") == '[["box_share","bug"],["halve_down","unconfirmed"]]' ]]
    # Not if the included header has most of the functions.
    printf 'int other%d(void);\n' {1..12} >>inner.h
    callfuzz build -o wide -H box.h -l ./libbox.so
    callfuzz triage wide halve_down.txt --json | holds '.[0].verdict == "bug"'
}

# verdicts PROGRAM...: each function's, in the campaign of build_own.
verdicts() {
    callfuzz triage work "$@" --json | tee /dev/stderr | jq -r 'map("\(.function) \(.verdict)") | sort | join(", ")'
}

@test "a deprecated function, and one that must not return, make no bug" {
    build_own '__attribute__((deprecated)) int old(int by); int new(int by); _Noreturn void stop(void);' \
        'int old(int by) { return 8 / (by - 2); } int new(int by) { return 9 / (by - 2); }
         void stop(void) { abort(); }'
    echo '<0> load int = 2; call old (<0>)' >a.txt
    echo '<0> load int = 2; call new (<0>)' >b.txt
    echo 'call stop ()' >c.txt
    [[ $(verdicts [a-c].txt) == 'new bug, old unconfirmed, stop misuse' ]]
}

@test "a length of 0 that means a whole row is no bug, but a terminator that has no room is" {
    build_own 'void get_row(char *row, int length); void get_name(char *name, int length);' \
        'void get_row(char *row, int length) { memset(row, 1, length ? length : 80); }
         void get_name(char *name, int length) { memset(name, 0, length ? length : 1); }'
    for name in get_row get_name; do
        echo "func ${name}[length] = \$len(\$0)" >>work/user.rules
        echo "<0> load char[0] = {}; <1> load char* = &<0>; <2> load int = len(<0>); call $name (<1>, <2>)" >"$name.txt"
    done
    [[ $(verdicts get_*.txt) == 'get_name bug, get_row hardening' ]]
    rm -r work/findings
    sed 's/\[0\]/[4]/; s/len(<0>)/0/' get_row.txt >roomy.txt
    [[ $(verdicts roomy.txt) == 'get_row misuse' ]]
}

@test "a long number with a leading zero is no bug, but one word that breaks a function is" {
    build_own 'long top(const long *digits, int count); long sum(const long *digits, int count);' \
        'long top(const long *digits, int count) { return count ? 100 / digits[count - 1] : 0; }
         long sum(const long *digits, int count) { return count ? 100 / (digits[0] - 7) : 0; }'
    for name in top sum; do
        echo "func ${name}[count] = \$len(digits)" >>work/user.rules
        echo "<0> load long[] = {7, 0}; <1> load long* = &<0>; <2> load int = len(<0>); call $name (<1>, <2>)" >"$name.txt"
    done
    [[ $(verdicts top.txt sum.txt) == 'sum bug, top unconfirmed' ]]
}

@test "an object from the twin of the right constructor makes no bug" {
    build_own 'struct tape; struct tape *in_open(int n), *out_open(int n); int in_next(struct tape *t);' \
        'struct tape { int *next; }; static int data;
         struct tape *out_open(int n) { return calloc(1, sizeof(struct tape)); }
         struct tape *in_open(int n) { struct tape *t = out_open(n); t->next = &data; return t; }
         int in_next(struct tape *t) { return *t->next; }'
    echo '<0> load int = 1; <1> call out_open (<0>); assert non_null(<1>); call in_next (<1>)' >a.txt
    [[ $(verdicts a.txt) == 'in_next misuse' ]]
}

@test "a default callback that the program clears makes no bug" {
    build_own 'struct alarm { void (*ring)(void); }; void alarm_init(struct alarm *a); void alarm_ring(struct alarm *a);' \
        'static void quiet(void) {} void alarm_init(struct alarm *a) { a->ring = quiet; }
         void alarm_ring(struct alarm *a) { a->ring(); }'
    printf '%s\n' "func alarm_init[a] = \$init" "func alarm_ring[a][ring] = \$any" >>work/user.rules
    echo '<0> load struct alarm = {}; <1> load struct alarm* = &<0>; call alarm_init (<1>)
        <3> load void(*)(void) = null; update <0>[ring] = <3>; call alarm_ring (<1>)' >a.txt
    [[ $(verdicts a.txt) == 'alarm_ring misuse' ]]
    contains "$(cat work/findings/*/report.md)" 'set ring by hand'
}

@test "an id that names nothing is no bug, but one that alone breaks a function is" {
    build_own 'int by_id(int id); int by_slot(int slot);' \
        'static int *volatile table; int by_id(int id) { return id > 0 ? table[id] : -1; }
         int by_slot(int slot) { return slot == 5 ? *table : 0; }'
    for name in by_id by_slot; do
        echo "func ${name}[\$0] = \$any" >>work/user.rules
        echo "<0> load int = 5; call $name (<0>)" >"$name.txt"
    done
    [[ $(verdicts by_*.txt) == 'by_id unconfirmed, by_slot bug' ]]
}

@test "a container that is empty, unset or vast makes no bug" {
    build_own 'struct row; struct row *row_alloc(size_t n), *row_calloc(size_t n), *row_part(struct row *r, size_t at, size_t n);
               long row_first(struct row *r), row_pick(struct row *r), row_last(struct row *r);' \
        'struct row { size_t n; long *at; };
         struct row *row_alloc(size_t n) { struct row *r = malloc(sizeof *r); r->n = n; r->at = malloc(8 * n); return r; }
         struct row *row_calloc(size_t n) { struct row *r = row_alloc(n); memset(r->at, 0, 8 * n); return r; }
         struct row *row_part(struct row *r, size_t at, size_t n) {
             if (at + n > r->n) return NULL;
             struct row *part = row_alloc(0); part->n = n; part->at = r->at + at; return part; }
         long row_first(struct row *r) { return r->at[0]; }
         long row_last(struct row *r) { return r->n ? r->at[0] + 1 : 0; }
         long row_pick(struct row *r) { return r->n ? r->at[r->at[0]] : 0; }' -O0
    printf "func row_part[%s] = \$any\n" at n >>work/user.rules
    echo "func row_calloc[n] = \$any" >>work/user.rules
    local made='call row_calloc (<0>); assert non_null(<1>)'
    echo "<0> load size_t = 0; <1> $made; call row_first (<1>)" >a.txt
    echo "<0> load size_t = 1; <1> ${made/calloc/alloc}; call row_pick (<1>)" >b.txt
    echo "<0> load size_t = 1; <1> $made; <3> load size_t = 2; <4> load size_t = 0xffffffffffffffff
        <5> call row_part (<1>, <3>, <4>); assert non_null(<5>); call row_last (<5>)" >e.txt
    [[ $(verdicts [a-e].txt) == 'row_first hardening, row_last hardening, row_pick hardening' ]]
}

@test "an error through a pointer, a kind that is none and counted characters make no bug" {
    build_own 'struct doc; enum doc_kind { DOC_NONE, DOC_TEXT }; struct doc *doc_new(enum doc_kind kind);
               void doc_read(struct doc *d, int *error); int doc_show(struct doc *d);
               const char *doc_peek(struct doc *d, int *size); size_t doc_find(const char *text);' \
        'struct doc { int kind, left; char text[8]; };
         struct doc *doc_new(enum doc_kind kind) {
             struct doc *d = malloc(sizeof *d); *d = (struct doc){kind, 1, "12345678"}; return d; }
         void doc_read(struct doc *d, int *error) { *error = -5 / d->left--; }
         int doc_show(struct doc *d) { if (!d->kind) abort(); return 0; }
         const char *doc_peek(struct doc *d, int *size) { *size = 8; return d->text; }
         size_t doc_find(const char *text) { size_t n = 0; while (text[n]) n++; return n; }' -O0
    local made='<0> load enum doc_kind = DOC_TEXT; <1> call doc_new (<0>); assert non_null(<1>)
        <3> load int = 0; <4> load int* = &<3>'
    echo "$made; call doc_read (<1>, <4>); call doc_read (<1>, <4>)" >a.txt
    echo "${made/TEXT/NONE}; call doc_show (<1>)" >b.txt
    echo "$made; <5> call doc_peek (<1>, <4>); assert non_null(<5>); call doc_find (<5>)" >c.txt
    [[ $(verdicts [a-c].txt) == 'doc_find misuse, doc_read unconfirmed, doc_show hardening' ]]
}

@test "a length that is named after its buffer must be true, whatever the rules say" {
    build_own 'int pack(size_t capacity, const char *src, size_t src_size);' \
        'int pack(size_t capacity, const char *src, size_t src_size) { return src_size == 9 ? src[8] : 0; }' -O0
    printf '%s\n' "func pack[capacity] = \$len(src)" "func pack[src_size] = \$any" >>work/user.rules
    echo '<0> load char[4] = {1}; <1> load const char* = &<0>; <2> load size_t = len(<0>); <3> load size_t = 9
        call pack (<2>, <1>, <3>)' >a.txt
    [[ $(verdicts a.txt) == 'pack misuse' ]]
}

@test "a handle that was emptied may only be closed" {
    build_own 'struct bag; struct bag *bag_new(void); void bag_free_items(struct bag *b);
               int bag_top(struct bag *b), bag_close(struct bag *b);' \
        'struct bag { int *items; }; static int item;
         struct bag *bag_new(void) { struct bag *b = malloc(sizeof *b); b->items = &item; return b; }
         void bag_free_items(struct bag *b) { b->items = NULL; }
         int bag_top(struct bag *b) { return *b->items; }
         int bag_close(struct bag *b) { return *b->items + 1; }' -O0
    echo "func bag_free_items[b] = \$any" >>work/user.rules
    for name in bag_top bag_close; do
        echo "<0> call bag_new (); assert non_null(<0>); call bag_free_items (<0>); call $name (<0>)" >"$name.txt"
    done
    [[ $(verdicts bag_*.txt) == 'bag_close bug, bag_top unconfirmed' ]]
}

@test "freeing twice what the library mapped by itself is misuse" {
    build_own 'char *safe_alloc(void); void safe_free(char *p);' \
        '#include <sys/mman.h>
         char *safe_alloc(void) { return mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
         void safe_free(char *p) { *p = 0; mprotect(p, 1, PROT_NONE); }' -O0
    echo '<0> call safe_alloc (); assert non_null(<0>); call safe_free (<0>); call safe_free (<0>)' >a.txt
    [[ $(verdicts a.txt) == 'safe_free misuse' ]]
    contains "$(cat work/findings/*/report.md)" 'points nowhere'
}

@test "a size that no rule ties to its array must be true, and with true sizes an overrun is a bug" {
    build_own 'int unpack(const char *from, char *to, int packed_size, int capacity),
                   inflate(const char *from, char *to, int packed_size, int capacity);' \
        'int unpack(const char *from, char *to, int packed_size, int capacity) {
             return packed_size == 5 && capacity == 4 && *from == 1 ? from[4] : 0; }
         int inflate(const char *from, char *to, int packed_size, int capacity) {
             return packed_size == 5 && *from == 7 ? to[capacity] = 1 : 0; }' -O0
    printf '%s\n' "func unpack[capacity] = \$len(from)" "func unpack[packed_size] = \$any" \
        "func inflate[capacity] = \$len(to)" "func inflate[packed_size] = \$len(from)" >>work/user.rules
    local to='<2> load char[4] = {}; <3> load char* = &<2>'
    echo "<0> load char[4] = {1}; <1> load const char* = &<0>; $to; <4> load int = 5; <5> load int = len(<0>)
        call unpack (<1>, <3>, <4>, <5>)" >a.txt
    echo "<0> load char[5] = {7}; <1> load const char* = &<0>; $to; <4> load int = len(<0>); <5> load int = len(<2>)
        call inflate (<1>, <3>, <4>, <5>)" >b.txt
    [[ $(verdicts [ab].txt) == 'inflate bug, unpack misuse' ]]
}

@test "a size of 0 for long numbers makes no bug, but even sizes that break a function do" {
    build_own 'typedef unsigned long word; word mul(word *r, const word *a, long n), sqr(word *r, const word *a, long n);' \
        'word mul(word *r, const word *a, long n) { return 7 / n; }
         word sqr(word *r, const word *a, long n) { return 9 / (n - 3); }' -O0
    local pair
    for pair in mul:0 sqr:3; do
        echo "func ${pair%:*}[n] = \$any" >>work/user.rules
        echo "<0> load word[8] = {1}; <1> load word* = &<0>; <2> load word[8] = {1}; <3> load const word* = &<2>
            <4> load long = ${pair#*:}; call ${pair%:*} (<1>, <3>, <4>)" >"${pair%:*}.txt"
    done
    [[ $(verdicts mul.txt sqr.txt) == 'mul hardening, sqr bug' ]]
}

@test "a call after the library is shut down makes no bug, unless it was started again" {
    build_own 'void lib_init(void), lib_end(void); int lib_name(void), lib_count(void);' \
        'static int ended, again;
         void lib_init(void) { again = ended; }
         void lib_end(void) { ended = 1; }
         int lib_name(void) { return 8 / !ended; }
         int lib_count(void) { return 9 / !again; }' -O0
    echo 'call lib_end (); call lib_name ()' >a.txt
    echo 'call lib_end (); call lib_init (); call lib_count ()' >b.txt
    [[ $(verdicts [ab].txt) == 'lib_count bug, lib_name unconfirmed' ]]
}

@test "an object that is copied from NULL makes no bug" {
    build_own 'struct pic; struct pic *pic_make(const struct pic *from); int pic_draw(struct pic *p);' \
        'struct pic { int *pixels; };
         struct pic *pic_make(const struct pic *from) { if (from) exit(1); return calloc(1, sizeof *from); }
         int pic_draw(struct pic *p) { return *p->pixels; }' -O0
    printf '%s\n' "func pic_make[from] = \$any" "func pic_draw[p] = \$any" >>work/user.rules
    echo '<0> load const struct pic* = null; <1> call pic_make (<0>); assert non_null(<1>); call pic_draw (<1>)' >a.txt
    [[ $(verdicts a.txt) == 'pic_draw hardening' ]]
    contains "$(cat work/findings/*/report.md)" 'NULL for argument 0 (from)'
}

@test "a capacity is not learned as the length of the input" {
    build_own 'int expand(const char *from, char *to, int packed_size, int capacity);' \
        'int expand(const char *from, char *to, int packed_size, int capacity) {
             if (packed_size < 0 || packed_size > capacity) return -1;
             memcpy(to, from, packed_size); return 0; }' -O0
    echo '<0> load char[24] = {}; <1> load const char* = &<0>; <2> load char[99] = {}; <3> load char* = &<2>
        <4> load int = 28; <5> load int = 88; call expand (<1>, <3>, <4>, <5>)' >a.txt
    [[ $(verdicts a.txt) == 'expand misuse' ]]
    run -0 callfuzz rules work
    [[ $output != *"expand[\$3] = \$len(\$0)"* ]]
}

@test "a start and an end that are given back about a text are no range" {
    mkdir own && cd own
    build_own 'void find(const char *text, int *start, int *end); void sort(int *start, int *end);' \
        'void find(const char *text, int *start, int *end) { *start = *end = 0; }
         void sort(int *start, int *end) {}'
    callfuzz rules work --json | holds 'map(select(.text | contains("end_of")).function) == ["sort"]'
}
