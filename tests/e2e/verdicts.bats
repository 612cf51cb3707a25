#!/usr/bin/env bats
# What earns each verdict, and how faults come down to findings.
# shellcheck disable=SC2016 # The dollars are those of rules.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# expect FILTER PROGRAM...: what holds of those programs' findings.
expect() {
    callfuzz triage work "${@:2}" --json | tee /dev/stderr | holds "$1"
}

# One function of each verdict.
build_mixed() {
    build_own 'int by_text(const char *text), by_null(const int *p); void always(void);' \
        'int by_text(const char *text) { return text ? 8 / (*text != 33) : 0; }
         int by_null(const int *p) { return *p; }
         void always(void) { abort(); }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call by_text (<1>)' >bug.txt
    echo 'call always ()' >unconfirmed.txt
    echo '<0> load const int* = null; call by_null (<0>)' >hardening.txt
}

@test "--fail-on names the mildest verdict that gives status 1" {
    build_mixed
    expect 'map(.verdict) == ["bug", "unconfirmed", "hardening"]' {hardening,unconfirmed,bug}.txt
    run -0 callfuzz triage work unconfirmed.txt hardening.txt
    contains "$output" '0 bugs, 1 unconfirmed, 1 hardening, 0 misuse'
    run -1 callfuzz triage work unconfirmed.txt --fail-on unconfirmed
    run -0 callfuzz triage work hardening.txt --fail-on unconfirmed
    run -1 callfuzz triage work hardening.txt --fail-on hardening
    run -1 callfuzz triage work bug.txt --fail-on hardening
    local verb
    for verb in triage fuzz; do
        run -2 callfuzz "$verb" work --fail-on misuse
        contains "$output" "takes bug, unconfirmed or hardening, and not 'misuse'"
    done
}

@test "fuzz prints the findings that make it fail" {
    build_own 'void always(void); int twice(int n);' \
        'void always(void) { abort(); } int twice(int n) { return n > 9 ? 0 : 2 * n; }' -O0
    run -1 callfuzz fuzz work -V 3 -s 1 --fail-on unconfirmed
    contains "$output" 'unconfirmed  always-state-'
}

@test "among bugs, those that data decides come first, and then the gravest" {
    build_own 'int a_hole(int n), b_divide(const char *text), c_overrun(const char *text);' \
        'int a_hole(int n) { return 8 / (n != 5); }
         int b_divide(const char *text) { return text ? 8 / (*text != 33) : 0; }
         int c_overrun(const char *text) { return text && *text == 33 ? text[2] : 0; }' -O0
    echo '<0> load int = 5; call a_hole (<0>)' >a.txt
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call b_divide (<1>)' >b.txt
    sed s/b_divide/c_overrun/ b.txt >c.txt
    expect 'all(.verdict == "bug") and map(.function) == ["c_overrun", "b_divide", "a_hole"]' [abc].txt
}

# id_of FUNCTION PADDING [FLAG]...: of the fault behind that function, in a new campaign.
id_of() {
    rm -rf work
    build_own 'int first(const char *text), second(const char *text);' \
        "$2
         static __attribute__((noinline)) int shared(const char *text) { return 8 / (*text != 33); }
         int first(const char *text) { return text ? 1 + shared(text) : 0; }
         int second(const char *text) { return text ? 2 + shared(text) : 0; }" -O0 "${@:3}" >&2
    echo "<0> load char[] = \"!\"; <1> load const char* = &<0>; call $1 (<1>)" >a.txt
    callfuzz triage work a.txt --json | jq -r '.[0].id'
}

@test "an id depends on no line, address or route, also in a stripped library" {
    local more=$'\n\nint more(int n) { return n > 3 ? n * n : 7; }\n\n' id
    id=$(id_of first '')
    [[ $id == shared-division-* && $(id_of second "$more") == "$id" ]]
    id=$(id_of first '' -s)
    [[ $id == libown-division-* && $(id_of second "$more" -s) == "$id" ]]
}

@test "one mistake of the caller's is one finding, wherever it comes to light" {
    build_own 'struct row; struct row *row_new(int width); int row_mean(struct row *r), row_step(struct row *r);' \
        'struct row { int width; };
         struct row *row_new(int width) { struct row *r = malloc(sizeof *r); r->width = width; return r; }
         int row_mean(struct row *r) { return 8 / r->width; }
         int row_step(struct row *r) { return 9 % r->width; }' -O0
    echo '<0> load int = 0; <1> call row_new (<0>); assert non_null(<1>); call row_mean (<1>)' >a.txt
    sed s/row_mean/row_step/ a.txt >b.txt
    expect 'length == 1 and (.[0] | .verdict == "hardening" and (.id | startswith("row_new-caller-"))
        and (.functions | sort) == ["row_mean", "row_step"])' [ab].txt
}

@test "a call that works only after another is misuse, and teaches the order" {
    build_own 'struct pad; struct pad *pad_new(void); void pad_lay(struct pad *p); int pad_top(struct pad *p);' \
        'struct pad { int *top; }; static int sheet;
         struct pad *pad_new(void) { return calloc(1, sizeof(struct pad)); }
         void pad_lay(struct pad *p) { p->top = &sheet; }
         int pad_top(struct pad *p) { return *p->top; }' -O0
    echo '<0> call pad_new (); assert non_null(<0>); call pad_top (<0>)' >a.txt
    expect '.[0].verdict == "misuse"' a.txt
    grep -q '^ctx pad_top.* <- pad_lay //' work/learned.rules
}

@test "the documentation is quoted, a condition lowers a verdict, and a promise raises one" {
    # shellcheck disable=SC2016 # The marks are the header's.
    build_own '/* Counts the words. The `text` must be in lower case. */
               int count(const char *text);
               /* Gives an entry. Returns -1 if `index` is out of range. */
               int promised(unsigned index);
               int silent(unsigned index);' \
        'static int *volatile table[2];
         int count(const char *text) { return text ? 8 / (*text != 65) : 0; }
         int promised(unsigned index) { return index < 2 ? 1 : *table[0]; }
         int silent(unsigned index) { return index < 2 ? 1 : *table[1]; }' -O0
    echo '<0> load char[] = "A"; <1> load const char* = &<0>; call count (<1>)' >a.txt
    expect '.[0] | .verdict == "unconfirmed" and (.reason | contains("must be in lower case"))
        and (.documentation[0] | startswith("count: Counts the words."))' a.txt
    contains "$(cat work/findings/count-*/report.md)" '    count: Counts the words.'
    echo '<0> load unsigned = 90000; call promised (<0>)' >b.txt
    sed s/promised/silent/ b.txt >c.txt
    expect 'map([.function, .verdict]) == [["promised", "bug"], ["silent", "hardening"]]' [bc].txt
}

@test "the user is not blamed for a mistake that shrinking made" {
    build_own 'int share(int parts, const char *text);' \
        'int share(int parts, const char *text) { return text ? 8 / (!!parts * (*text != 33)) : 0; }' -O0
    echo '<0> load int = 3; <1> load char[] = "!"; <2> load const char* = &<1>; call share (<0>, <2>)' >a.txt
    echo "func share[parts] = \$any" >>work/user.rules
    expect '.[0] | .verdict == "bug" and .by_data' a.txt
}

@test "input that is merely long is a bug, and a private function makes none" {
    build_own 'int keep(const char *text), other(void), more(void), _keep(const char *text);' \
        'int keep(const char *text) { return text ? 8 / (strlen(text) < 20) : 0; }
         int _keep(const char *text) { return text ? 9 / (*text != 97) : 0; }
         int other(void) { return 0; } int more(void) { return 0; }' -O0
    echo '<0> load char[] = "aaaaaaaaaaaaaaaaaaaaaaaa"; <1> load const char* = &<0>; call keep (<1>)' >a.txt
    sed s/keep/_keep/ a.txt >b.txt
    expect 'map([.function, .verdict]) == [["keep", "bug"], ["_keep", "hardening"]]' [ab].txt
}

@test "a call after which several others fault is one unconfirmed finding" {
    build_own 'struct walk; struct walk *walk_new(void); void walk_on(struct walk *w);
               int walk_key(struct walk *w), walk_value(struct walk *w), walk_kind(struct walk *w);' \
        'struct walk { int *at; }; static int item[3];
         struct walk *walk_new(void) { struct walk *w = malloc(sizeof *w); w->at = item; return w; }
         void walk_on(struct walk *w) { w->at = NULL; }
         int walk_key(struct walk *w) { return w->at[0]; }
         int walk_value(struct walk *w) { return w->at[1]; }
         int walk_kind(struct walk *w) { return w->at[2]; }' -O0
    local name
    for name in key value kind; do
        echo "<0> call walk_new (); assert non_null(<0>); call walk_on (<0>); call walk_$name (<0>)" >"$name.txt"
    done
    expect 'map([.verdict, .id[:8], (.functions | length)]) == [["unconfirmed", "walk_on-", 3]]' ./*.txt
}

@test "a condition that a comment gives as code counts, and a check for NULL does not" {
    build_own '/** \assert
                *    \code text != NULL \endcode
                *    \code text[0] != 33 \endcode */
               int strict(const char *text);
               /** \assert
                *    \code text != NULL \endcode */
               int lax(const char *text);' \
        'int strict(const char *text) { return text ? 8 / (*text != 33) : 0; }
         int lax(const char *text) { return text ? 9 / (*text != 33) : 0; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call strict (<1>)' >a.txt
    sed s/strict/lax/ a.txt >b.txt
    expect 'map([.function, .verdict]) == [["lax", "bug"], ["strict", "unconfirmed"]]' [ab].txt
}

@test "a made-up handle is misuse, also one that is an integer or a pointer to bytes" {
    build_own 'typedef size_t port; typedef char *player; player player_create(void);
               int port_state(port p), player_row(player p);' \
        'player player_create(void) { static int row; int **p = malloc(sizeof *p); *p = &row; return (player)p; }
         int port_state(port p) { return p ? *(int *)p : 0; }
         int player_row(player p) { return p && *p == 97 ? **(int **)p : 0; }' -O0
    printf "func %s[p] = \$any\n" port_state player_row >>work/user.rules
    echo '<0> load port = 1; call port_state (<0>)' >a.txt
    echo '<0> load char[16] = "aaaa"; <1> load player = &<0>; call player_row (<1>)' >b.txt
    expect 'map(.verdict) == ["misuse", "misuse"]' [ab].txt
}

@test "a callback that only listens does not excuse what the input does" {
    build_own 'int scan(const char *text, void (*seen)(int kind));' \
        'int scan(const char *text, void (*seen)(int)) {
             if (!text || !seen) return 0;
             seen(1); return 8 / (*text != 33); }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; <2> load void(*)(int) = callback; call scan (<1>, <2>)' >a.txt
    expect '.[0].verdict == "bug"' a.txt
}

@test "an abort that most input causes may be how errors are reported" {
    build_own 'int strict(const char *text), frail(const char *text);' \
        'int strict(const char *text) { if (text && *text != 49) abort(); return 0; }
         int frail(const char *text) { if (text && *text == 33) abort(); return 0; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call strict (<1>)' >a.txt
    sed s/strict/frail/ a.txt >b.txt
    expect 'map([.function, .verdict]) == [["frail", "bug"], ["strict", "unconfirmed"]]' [ab].txt
}

@test "an everyday number that a maker accepts does not put the blame on the caller" {
    build_own 'struct row; struct row *row_new(int width); int row_second(struct row *r);' \
        'struct row { char *cells; };
         struct row *row_new(int width) {
             if (width < 1 || width > 99) return 0;
             struct row *r = malloc(sizeof *r); r->cells = calloc(width, 1); return r; }
         int row_second(struct row *r) { return r->cells[1]; }' -O0
    echo '<0> load int = 1; <1> call row_new (<0>); assert non_null(<1>); call row_second (<1>)' >a.txt
    expect '.[0].verdict | IN("bug", "unconfirmed")' a.txt
}

@test "a step that other functions take for themselves is not the caller's to take" {
    build_own 'struct log; struct log *log_new(void);
               int log_peek(struct log *l), log_tell(struct log *l), log_more(struct log *l), log_back(struct log *l);' \
        'struct log { char *text; };
         static int ready(struct log *l) { if (l->text == (char *)0xdead0000) l->text = calloc(4, 1); return *l->text; }
         struct log *log_new(void) { struct log *l = malloc(sizeof *l); l->text = (char *)0xdead0000; return l; }
         int log_peek(struct log *l) { return ready(l); }
         int log_tell(struct log *l) { return ready(l) + 1; }
         int log_more(struct log *l) { return ready(l) + 2; }
         int log_back(struct log *l) { return *l->text; }' -O0
    echo '<0> call log_new (); assert non_null(<0>); call log_back (<0>)' >a.txt
    expect '.[0] | .verdict == "bug" and (.reason | contains("Each of 3 other functions"))' a.txt
}

@test "a call that is given a part of its own object may be meant to replace that" {
    build_own 'struct box; struct tag; struct box *box_new(void), *box_open(void), *box_create(void);
               struct tag *box_get_tag(struct box *b), *tag_new(void); void box_put(struct box *b, const struct tag *t);' \
        'struct tag { int n; }; struct box { struct tag *tag; };
         struct tag *tag_new(void) { return calloc(1, sizeof(struct tag)); }
         struct box *box_new(void) { struct box *b = calloc(1, sizeof *b); b->tag = tag_new(); return b; }
         struct box *box_open(void) { return box_new(); }
         struct box *box_create(void) { return box_new(); }
         struct tag *box_get_tag(struct box *b) { return b->tag; }
         void box_put(struct box *b, const struct tag *t) { free(b->tag); b->tag = calloc(1, 64); *b->tag = *t; }' -O0
    echo '<0> call box_new (); assert non_null(<0>); <2> call box_get_tag (<0>); assert non_null(<2>); call box_put (<0>, <2>)' >c.txt
    echo 'func box_get_tag[$ret] = $borrowed' >work/user.rules
    expect '.[0] | .verdict == "unconfirmed" and (.reason | contains("a part of another argument"))' c.txt
}

@test "an empty buffer that the library keeps may not be allowed, but empty input is" {
    build_own 'struct pad; struct pad *pad_new(char *room, size_t size); void pad_clear(struct pad *p);
               int first_of(const char *data, size_t size);' \
        'struct pad { char *room; size_t size; };
         struct pad *pad_new(char *room, size_t size) { struct pad *p = malloc(sizeof *p); *p = (struct pad){room, size}; return p; }
         void pad_clear(struct pad *p) { for (size_t i = 0; i == 0 || i < p->size; i++) p->room[i] = 0; }
         int first_of(const char *data, size_t size) { int sum = *data; while (size--) sum += data[size]; return sum; }' -O0
    local empty='<0> load char[0] = {}; <1> load char* = &<0>; <2> load size_t = len(<0>)'
    echo "$empty; <3> call pad_new (<1>, <2>); assert non_null(<3>); call pad_clear (<3>)" >a.txt
    echo "$empty; call first_of (<1>, <2>)" >b.txt
    expect '.[0].verdict != "bug"' a.txt
    expect '.[0].verdict == "bug"' b.txt
}

@test "a length that follows one array does not prove an overrun of the next" {
    build_own 'void twice(const char *in, size_t length, char *out);' \
        'void twice(const char *in, size_t length, char *out) {
             for (size_t i = 0; i < length; i++) out[i] = in[i];
             if (length > 2 && in[0] == 33) out[length] = 0; }' -O0
    echo '<0> load char[] = [33, 1, 2, 3]; <1> load const char* = &<0>; <2> load size_t = 4
        <3> load char[] = [0, 0, 0, 0]; <4> load char* = &<3>; call twice ? (<1>, <2>, <4>)' >a.txt
    expect 'length == 1 and (.[0] | .verdict == "unconfirmed" and (.reason | contains("only experiments say")))' a.txt
}

@test "an overrun of the caller's buffer after a failed allocation is no proven bug" {
    build_own 'int name_of(char *out), spare(void);' \
        'int name_of(char *out) { char *p = malloc(8); strcpy(out, p ? "x" : "out of memory"); free(p); return 0; }
         int spare(void) { char *volatile p = malloc(8); free(p); return p ? 0 : -1; }' -O0
    echo '<0> load char[] = [0, 0, 0, 0]; <1> load char* = &<0>; call name_of ? (<1>) failing allocation 1' >a.txt
    expect 'length == 1 and .[0].verdict == "unconfirmed" and (.[0].reason | contains("may be too small"))' a.txt
}

@test "aborts with which a library answers wrong calls are one finding, and another abort is a bug" {
    build_own 'int one(int n), two(int n), three(int n), four(int n), name(const char *text), parse(const char *text);' \
        'static void refuse(void) { abort(); }
         #define CHECKED(f) int f(int n) { if (n != 77) refuse(); return n; }
         CHECKED(one) CHECKED(two) CHECKED(three) CHECKED(four)
         int name(const char *text) { if (text && *text == 33) refuse(); return 1; }
         int parse(const char *text) { if (text && *text == 33) abort(); return 1; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call name (<1>)' >a.txt
    sed s/name/parse/ a.txt >b.txt
    echo '<0> load int = 1; call one (<0>)' >c.txt
    expect 'length == 1 and (.[0] | .verdict == "unconfirmed" and (.reason | contains("answers a wrong call")))' a.txt c.txt
    expect '.[0].verdict == "bug"' b.txt
}

@test "an assertion on a parameter that the header does not name is a demand, whatever chose the object" {
    build_own 'struct doc; struct doc *doc_parse(const char *); int doc_count(struct doc *);' \
        '#include <assert.h>
         #include <stdbool.h>
         struct doc { int is_list; };
         struct doc *doc_parse(const char *text) { struct doc *d = malloc(sizeof *d); d->is_list = !text || *text != 33; return d; }
         int doc_count(struct doc *doc) { assert(doc->is_list != false); return 1; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; <2> call doc_parse (<1>)
        assert non_null(<2>); call doc_count (<2>)' >a.txt
    expect '.[0].verdict == "hardening" and (.[0].reason | contains("asserts a condition"))' a.txt
}

@test "an assertion on more variables than the header leaves unnamed is a bug" {
    build_own 'struct doc; struct doc *doc_parse(const char *); int doc_print(struct doc *);' \
        '#include <assert.h>
         struct doc { int size; };
         struct doc *doc_parse(const char *text) { struct doc *d = malloc(sizeof *d); d->size = text && *text == 33; return d; }
         int doc_print(struct doc *doc) { int room = 0, used = doc->size; assert(used <= room); return 1; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; <2> call doc_parse (<1>)
        assert non_null(<2>); call doc_print (<2>)' >a.txt
    expect '.[0].verdict == "bug"' a.txt
}

@test "an overrun of all short input does not put another fault of that parser in doubt" {
    build_own 'int parse(const char *data, size_t size);' \
        'int parse(const char *data, size_t size) { return size < 12 ? data[size] : 800 / (*data - 33); }' -O0
    echo "func parse[size] = \$len(data)" >>work/user.rules
    echo '<0> load char[12] = {33}; <1> load const char* = &<0>; <2> load size_t = len(<0>); call parse (<1>, <2>)' >a.txt
    expect '.[0].verdict == "bug"' a.txt
}

@test "a fault that nearly any short input brings on is no proven bug" {
    build_own 'int show(const char *text);' \
        'static int *font; int show(const char *text) { return text && *text && *text != 32 ? *font : 1; }' -O0
    echo '<0> load char[] = "x"; <1> load const char* = &<0>; call show (<1>)' >a.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("nearly any short input"))' a.txt
}

@test "a set-up of the library that only some input needs is learned" {
    build_own 'void words_init(void); int words_read(const char *text);' \
        'static const char *table; void words_init(void) { table = "!"; }
         int words_read(const char *text) { return text && *text == 33 ? *table : 1; }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; call words_read (<1>)' >a.txt
    expect '.[0].verdict == "misuse" and (.[0].rule | contains("<- words_init"))' a.txt
}

@test "a code that counts no input may be the error after which the program goes on" {
    build_own 'struct dec; struct dec *dec_new(void); int dec_in(struct dec *d, const char *text), dec_get(struct dec *d);' \
        'struct dec { const char *image; };
         struct dec *dec_new(void) { struct dec *d = malloc(sizeof *d); d->image = ""; return d; }
         int dec_in(struct dec *d, const char *text) { if (!text || *text != 33) return 0; d->image = NULL; return 96; }
         int dec_get(struct dec *d) { return *d->image; }' -O0
    echo '<0> call dec_new (); assert non_null(<0>); <2> load char[] = "!"; <3> load const char* = &<2>
        call dec_in (<0>, <3>); call dec_get (<0>)' >a.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("returns 96"))' a.txt
}

@test "a struct that is passed by value may have been taken over" {
    build_own 'typedef struct { int kind; int *cell; } val; struct box;
               val val_make(void); void val_take(val v);
               struct box *box_new(void); void box_put(struct box *b, val v); int box_peek(struct box *b);' \
        'struct box { int *cell; }; struct box *box_new(void) { return calloc(1, sizeof(struct box)); }
         val val_make(void) { return (val){1, calloc(1, sizeof(int))}; }
         void val_take(val v) { free(v.cell); }
         void box_put(struct box *b, val v) { b->cell = v.cell; }
         int box_peek(struct box *b) { return b->cell ? *b->cell : 0; }' -O0
    echo '<0> call val_make (); <1> call box_new (); assert non_null(<1>)
        call box_put (<1>, <0>); call val_take (<0>); call box_peek (<1>)' >a.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("by value"))' a.txt
}

@test "the arrays of a struct that the caller builds may have to agree" {
    build_own 'struct path { size_t n_points; const char *points; size_t n_ends; const short *ends; };
               int path_last(const struct path *p);' \
        'int path_last(const struct path *p) { return p->n_ends && p->n_points ? p->points[p->ends[p->n_ends - 1] == 9 ? 9 : 0] : 0; }' -O0
    echo '<0> load char[] = [1, 2, 3]; <1> load short[] = [9]
        <2> load struct path = {n_points: len(<0>), points: &<0>, n_ends: len(<1>), ends: &<1>}
        <3> load const struct path* = &<2>; call path_last (<3>)' >a.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("may have to agree"))' a.txt
}

@test "a leak by a second call on one object is a bug only in a setter" {
    build_own 'struct tag; struct tag *tag_new(void); void tag_set_name(struct tag *t), tag_parse(struct tag *t);' \
        'struct tag { char *name, *text; }; struct tag *tag_new(void) { return calloc(1, sizeof(struct tag)); }
         void tag_set_name(struct tag *t) { t->name = strdup("a"); }
         void tag_parse(struct tag *t) { t->text = strdup("a"); }' -O0
    echo '<0> call tag_new (); assert non_null(<0>); call tag_parse (<0>); call tag_parse (<0>)' >a.txt
    sed s/tag_parse/tag_set_name/g a.txt >b.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("called twice"))' a.txt
    expect '.[0].verdict == "bug" and .[0].kind == "leak"' b.txt
}

@test "input that breaks only an object of no size is no proven bug" {
    build_own 'struct grid; struct grid *grid_new(int n); int grid_put(struct grid *g, const char *text);' \
        'struct grid { char *cells; };
         struct grid *grid_new(int n) { struct grid *g = malloc(sizeof *g); g->cells = n > 0 && n < 999 ? calloc(n, 4) : NULL; return g; }
         int grid_put(struct grid *g, const char *text) { return text && *text == 33 ? *g->cells : 0; }' -O0
    echo '<0> load int = 0; <1> call grid_new (<0>); assert non_null(<1>)
        <3> load char[] = "!"; <4> load const char* = &<3>; call grid_put (<1>, <4>)' >a.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("a size of 0"))' a.txt
}

@test "an object that was made for one direction is doubted in the other, unless that is beside the point" {
    build_own 'struct io; struct io *io_new_reader(void), *io_new_writer(void);
               int io_read(struct io *io, const char *text), io_read_name(struct io *io, const char *text);' \
        'struct io { const char *table; };
         static struct io *make(const char *table) { struct io *io = malloc(sizeof *io); io->table = table; return io; }
         struct io *io_new_reader(void) { return make(""); }
         struct io *io_new_writer(void) { return make(NULL); }
         int io_read(struct io *io, const char *text) { return text && *text == 33 ? *io->table : 1; }
         int io_read_name(struct io *io, const char *text) { return text ? 8 / (*text != 33) : 1; }' -O0
    echo '<0> call io_new_writer (); assert non_null(<0>); <2> load char[] = "!"; <3> load const char* = &<2>
        call io_read (<0>, <3>)' >a.txt
    sed s/io_read/io_read_name/ a.txt >b.txt
    expect '.[0].verdict == "unconfirmed" and (.[0].reason | contains("may need one from io_new_reader"))' a.txt
    expect '.[0].verdict == "bug"' b.txt
    grep -q io_new_reader work/findings/io_read_name-*/repro.c
}

@test "what an encoder makes is fit for its decoder" {
    build_own 'struct blob; struct blob *blob_new(const char *text), *blob_encode(struct blob *b), *blob_decode(struct blob *b);' \
        'struct blob { int code; };
         static struct blob *make(int code) { struct blob *b = malloc(sizeof *b); b->code = code; return b; }
         struct blob *blob_new(const char *text) { return make(text ? (unsigned char)*text : 0); }
         struct blob *blob_encode(struct blob *b) { return make(b->code == 33 ? 999 : b->code); }
         struct blob *blob_decode(struct blob *b) { return make(8 / (b->code - 999)); }' -O0
    echo '<0> load char[] = "!"; <1> load const char* = &<0>; <2> call blob_new (<1>); assert non_null(<2>)
        <4> call blob_encode (<2>); assert non_null(<4>); call blob_decode (<4>)' >a.txt
    expect '.[0].verdict == "bug"' a.txt
}

@test "an enum of flags may have none set, though it has no name for that" {
    build_own 'typedef enum { READ_RAW = 1 } read_options; int read_text(read_options options, const char *text);' \
        'int read_text(read_options options, const char *text) { return options || !text ? 1 : 8 / (*text != 33); }' -O0
    run -1 callfuzz fuzz work -V 3 -s 1
    contains "$output" 'bug  read_text-division'
}

@test "a range does not explain a fault merely because mending makes the maker fail" {
    build_own 'struct list; struct list *list_new(int limit); int list_add(struct list *l, const char *text);' \
        'struct list { int count; };
         struct list *list_new(int limit) { return limit >= 1000 ? calloc(1, sizeof(struct list)) : NULL; }
         int list_add(struct list *l, const char *text) { return text ? 8 / (*text != 33) : 1; }' -O0
    echo 'func list_new[$0] = $range(0, 1023)' >>work/user.rules
    echo '<0> load int = 1024; <1> call list_new (<0>); assert non_null(<1>)
        <3> load char[] = "!"; <4> load const char* = &<3>; call list_add (<1>, <4>)' >a.txt
    expect '.[0].verdict == "bug"' a.txt
}

@test "an initialiser that writes to its struct even when it says false has failed then" {
    build_own '#include <stdbool.h>
        typedef struct { char *text; int size; } doc; bool doc_init(doc *d, int size); int doc_first(doc *d);' \
        'bool doc_init(doc *d, int size) { static char text[1]; d->size = 7; d->text = text; return size & 1; }
         int doc_first(doc *d) { return *d->text; }' -O0
    callfuzz learn work
    contains "$(<work/learned.rules)" 'doc_init[$ret] = $success(== 1)'
}

@test "the values that a call turns down are not learned as its range" {
    build_own 'struct list; struct list *list_new(void), *list_load(void); int list_add(struct list *l, unsigned size);' \
        'struct list { unsigned *slots; };
         static struct list *make(int room) { struct list *l = malloc(sizeof *l); l->slots = calloc(room, 4); return l; }
         struct list *list_new(void) { return make(4); }
         struct list *list_load(void) { return make(1); }
         int list_add(struct list *l, unsigned size) { if (size < 5) return -1; l->slots[1] = size; return 0; }' -O0
    echo '<0> call list_load (); assert non_null(<0>); <2> load unsigned = 300; call list_add (<0>, <2>)' >a.txt
    expect '.[0].rule | contains("$range") | not' a.txt
}
