# Rules that hide nothing: what must not be learned, and what brings a learned rule down.
# shellcheck disable=SC2016,SC2154 # A dollar sign starts the words of a rule; bats sets stderr.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# judge STATEMENT...: puts the program through triage, and leaves its finding in finding.json.
judge() {
    local index=0 statement
    for statement; do
        echo "<$((index++))> $statement"
    done >program.txt
    callfuzz triage work program.txt --json >findings.json || (($? == 1))
    jq '.[0]' findings.json | tee finding.json
    touch work/learned.rules
    cat work/learned.rules
}

# learned TEXT
learned() {
    grep -qF "$1" work/learned.rules
}

# record_own STATEMENTS: records a test of the library that build_own made.
record_own() {
    printf '#include "own.h"\nint main(void) { %s return 0; }\n' "$1" >own_test.c
    mkdir -p plain
    gcc -fPIC -shared own.c -o plain/libown.so
    gcc own_test.c -Lplain -lown -Wl,-rpath,"$PWD/plain" -o own_test
    callfuzz record work -- ./own_test
}

@test "flags get no range, whether or not their macros share a word with them" {
    build_own '#define XF_QUIET 16
        #define XF_PLAIN 64
        #define XF_DRY 512
        #define XF_FINE 1024
        int emit(unsigned flags);' '
        int emit(unsigned flags) { int one = 1, *volatile p = flags & XF_DRY ? NULL : &one; return *p; }'
    judge 'load unsigned int = XF_DRY' 'call emit ? (<0>)'
    holds '.rule == ""' finding.json
    run ! learned '$range'
}

@test "a range leaves room for each value that the header names" {
    build_own '#define PEN_SHAPE_DOT 0
        #define PEN_SHAPE_LINE 1
        #define PEN_SHAPE_STAR 9
        #define PEN_SHAPE_COUNT 10
        int draw(unsigned shape);' 'int draw(unsigned shape) { if (shape > 3) abort(); return shape; }'
    judge 'load unsigned int = 5000' 'call draw ? (<0>)'
    learned 'draw[$0] = $range(0, 10)'
}

@test "an off-by-one in the library's own check does not become a range" {
    build_own 'int get(unsigned which);' '
        int get(unsigned which) {
            static int one = 1, *volatile table[12] = {&one, &one, &one, &one};
            if (which > 6)
                return -1;
            return *table[which];
        }'
    echo 'func get[$0] = $range(0, 4)' >work/learned.rules
    judge 'load unsigned int = 4' 'call get ? (<0>)'
    holds '.rule == ""' finding.json
    learned 'get[$0] = $loose'
}

@test "a size that wraps is found behind a range for its cost" {
    build_own 'int grow(unsigned count);' '
        int grow(unsigned count) {
            unsigned size = count * 8;
            long *volatile cells = count ? malloc(size) : NULL;
            if (cells)
                cells[count - 1] = 1;
            free(cells);
            return 0;
        }'
    echo 'func grow[$0] = $range(0, 65537)' >work/learned.rules
    callfuzz learn work
    learned 'grow[$0] = $loose'
    { callfuzz triage work --json || true; } | tee /dev/stderr |
        holds 'any(.kind == ("wild-access", "heap-overflow") and .rule == "")'
}

@test "an overrun with one option on teaches only the size with it off" {
    build_own 'int paint(unsigned char width, int narrow, const unsigned char *pixels);' '
        int paint(unsigned char width, int narrow, const unsigned char *pixels) {
            int sum = 0;
            for (int i = 0; pixels && i < width * (narrow ? 8 : 4); i++)
                sum += pixels[i];
            return sum;
        }'
    judge 'load unsigned char = 3' 'load int = 1' 'load unsigned char[12] = "abcdefghijkl"' \
        'load const unsigned char* = &<2>' 'call paint ? (<0>, <1>, <3>)'
    holds '.rule == ""' finding.json
    learned 'paint[$2] = $len_factors(4, $0)'
    run ! learned '$arr_len'
}

@test "one element past a true length drops a learned size" {
    build_own 'int fill(short *samples, unsigned char count);' '
        int fill(short *samples, unsigned char count) {
            for (int i = 0; samples && i < count; i += 2)
                samples[i] = samples[i + 1] = 7;
            return count;
        }'
    echo 'func fill[$0] = $len_factors(2, $1)' >work/learned.rules
    judge 'load short[1] = {}' 'load short* = &<0>' 'load unsigned char = len(<0>)' 'call fill ? (<1>, <2>)'
    holds '.verdict == "bug"' finding.json
}

@test "a length that counts pairs is learned in the one mode that uses it" {
    build_own 'int add(int mode, unsigned char *pairs, unsigned len);' '
        int add(int mode, unsigned char *pairs, unsigned len) {
            int sum = 0;
            for (unsigned i = 0; pairs && mode * 7 == 2969694 && len > 15 && i < len * 2; i++)
                sum += pairs[i];
            return sum;
        }'
    judge 'load int = 424242' 'load unsigned char[31] = {}' 'load unsigned char* = &<1>' \
        'load unsigned int = len(<1>)' 'call add ? (<0>, <2>, <3>)'
    learned 'add[$1] = $len_factors(2, $2)'
}

@test "a field is terminated for the function that ignores its length, and for no other" {
    build_own 'typedef struct { char *text; int len; } tag; int sum(tag t); int is_root(tag t);' '
        int sum(tag t) { int n = 0; for (int i = 0; t.text && i < t.len; i++) n += t.text[i]; return n; }
        int is_root(tag t) { return strcmp(t.text, "root") == 0; }'
    judge 'load char[2] = "ro"' 'load tag = {text: &<0>, len: 2}' 'call is_root ? (<1>)'
    learned 'is_root[$0][text] = $string'
    run ! learned 'sum[$0][text] = $string'
}

@test "shrinking keeps true a length that is a plain number, before its buffer or in a struct" {
    build_own 'typedef struct { const char *at; int n; } span; int scan(int n, const char *at); int scan_span(span *s);' '
        int scan(int n, const char *at) { return n > 0 && at[n - 1] == 44 ? at[n] : 0; }
        int scan_span(span *s) { return scan(s->n, s->at); }'
    printf '<0> load int = 6\n<1> load char[6] = "abcde,"\n<2> load const char* = &<1>\n<3> call scan ? (<0>, <2>)\n' >before.txt
    printf '<0> load char[6] = "abcde,"\n<1> load span = {at: &<0>, n: 6}\n<2> load span* = &<1>\n<3> call scan_span ? (<2>)\n' >field.txt
    local name
    for name in before field; do
        callfuzz min work "$name.txt" -o "$name.min"
        run -0 callfuzz show work "$name.min"
        contains "$output" 'char[1] = '
        contains "$output" 'len(<'
    done
}

@test "a rule about a pointer type is about each parameter of that type" {
    build_own 'typedef struct realm *realm_ref; int count(realm_ref r); int join(int n, struct realm *r);' '
        int count(realm_ref r) { return !r; }
        int join(int n, struct realm *r) { return n + !r; }'
    echo 'type realm* = $null' >work/user.rules
    callfuzz rules work --json |
        holds 'map(select(.source == "user").text) == ["func count[$0] = $null", "func join[$1] = $null"]'
}

@test "an array can have both a least size and one that grows with an integer" {
    build_own 'int at(char *cells, unsigned index);' 'int at(char *cells, unsigned index) { return cells[index * 3]; }'
    printf '%s\n' 'func at[$0] = $len_factors(4, $1)' 'func at[$0] = $arr_len(1)' 'func at[$0] = $non_null' >work/user.rules
    callfuzz learn work
    callfuzz run work work/seeds/pilot-at-0
}

@test "a union's member follows its tag from one call to the next" {
    build_own 'typedef struct { int kind; union { long number; int *node; } as; } cell;
        int number(cell *c); int weight(cell *c);' '
        int number(cell *c) { return c && c->kind == 1 && c->as.number == 7; }
        int weight(cell *c) { return c && c->kind == 2 && c->as.node ? *c->as.node : 0; }'
    printf '%s\n' 'func weight[$0][&.kind] = 2' 'func weight[$0][&.as] = $use(node)' >work/user.rules
    judge 'load cell = {kind: const 1, as: {number: 1}}' 'load cell* = &<0>' 'call number (<1>)' \
        'load int = const 2' 'update <0>[kind] = <3>' 'call weight ? (<1>)'
    holds '.verdict == "misuse" and (.rule | contains("$use(node)"))' finding.json
}

@test "a rule that a recorded test breaks is dropped and not learned again, and the user's is warned of" {
    build_own 'int peek(const int *cell, int how);' 'int peek(const int *cell, int how) { return how == 77 ? 0 : *cell; }'
    callfuzz learn work
    learned 'peek[$0] = $non_null'
    record_own 'peek(0, 77);'
    run ! learned '$non_null'
    echo 'func peek[$0] = $non_null' >>work/learned.rules
    callfuzz learn work
    run ! learned '$non_null'
    echo 'func peek[$1] = $range(0, 9)' >work/user.rules
    run -0 --separate-stderr callfuzz learn work
    contains "$stderr" 'a recorded test breaks your rule `func peek[$1] = $range(0, 9)`'
}

# is_loosened TYPE GOOD RULE: `work` does its work only if its first argument is GOOD, which RULE forbids.
is_loosened() {
    local steps index
    for index in {1..24}; do
        steps+="if (n >> $((index % 8)) & 1) sink += $index; else sink ^= $index;"
    done
    build_own "int work($1 on, unsigned char n);" "
        static volatile int sink;
        int work($1 on, unsigned char n) { if (on != ${2/null/NULL}) return 0; $steps return sink; }" -O0
    for index in 1 2 4 8 16 32 64 128 255; do
        echo "<0> load $1 = $2; <1> load unsigned char = $index; <2> call work ? (<0>, <1>)" >"work/seeds/$index.txt"
    done
    echo "func work[\$0] = $3" >work/learned.rules
    fuzz_until learned 'work[$0] = $loose'
    fuzz_ended_with 0
}

@test "a learned range that takes most of their edges from clean programs is loosened" {
    is_loosened int 5 '$range(0, 2)'
}

@test "a learned ban on NULL that takes most of their edges from clean programs is loosened" {
    is_loosened 'const int*' null '$non_null'
}

@test "the call that poisons an object is avoided, and not the one that trips over it" {
    build_own 'typedef struct box box; box *box_new(void); void box_spoil(box *b); int box_read(box *b);' '
        struct box { int value, *at; };
        box *box_new(void) { box *b = calloc(1, sizeof *b); b->at = &b->value; return b; }
        void box_spoil(box *b) { b->at = NULL; }
        int box_read(box *b) { return *b->at; }'
    callfuzz learn work
    fuzz_until status_is '.functions.avoided == ["box_spoil"]'
}

@test "a command that is named like a version is not required" {
    build_own '#define CMD_GET_VERSION 0x1000
        #define CMD_GET_LOG 0x1001
        int command(int which, int *log);' '
        int command(int which, int *log) {
            if (which == CMD_GET_VERSION)
                return 0;
            return which == CMD_GET_LOG && log && *log == 123456789 ? 0 : -1;
        }'
    callfuzz learn work
    run ! learned 'command[$0] = 4096'
}

@test "a table that a test makes is recorded whole, though the header suggests that the library makes them" {
    build_own 'typedef struct { const char *name; int value; } option;
        option *option_new(void); int total(option *options);' '
        option *option_new(void) { return calloc(2, sizeof(option)); }
        int total(option *o) { int sum = 0; for (; o && o->name; o++) sum += o->value; return sum; }'
    callfuzz rules work --json | holds 'any(.kind == "opaque")'
    record_own 'static option options[] = {{"one", 1}, {"two", 22}, {0}}; total(options);'
    callfuzz rules work --json | holds 'all(.kind != "opaque")'
    run -0 callfuzz show work work/seeds/test-total-*
    contains "$output" 'option[3]'
    contains "$output" 'value: 22'
}

@test "the 1 of a call that sets its struct up is a failure only if that call can also give 0" {
    build_own 'struct lid { char *text; }; int lid_init_a(struct lid *l), lid_init_b(struct lid *l),
        lid_init_true(struct lid *l), lid_init_half(struct lid *l, unsigned n), lid_read(struct lid *l);' '
        int lid_init_a(struct lid *l) { return l->text = "a", 0; }
        int lid_init_b(struct lid *l) { return l->text = "b", 0; }
        int lid_init_true(struct lid *l) { return l->text = (char *)8, 1; }
        int lid_init_half(struct lid *l, unsigned n) { return l->text = n & 1 ? (char *)8 : "h", n & 1; }
        int lid_read(struct lid *l) { return *l->text; }' -O0
    printf 'func lid_init_%s[$0] = $init\n' a b true half >work/user.rules
    printf 'func lid_init_%s[$ret] = $success(== 0)\n' a b >>work/user.rules
    printf 'func lid_read[$0] = $init_with(lid_init_%s, 0)\n' true half >>work/user.rules
    judge 'load struct lid = {}' 'load struct lid* = &<0>' 'call lid_init_true (<1>)' 'call lid_read ? (<1>)'
    run ! learned 'lid_init_true[$ret] = $success(!= 1)'
    judge 'load struct lid = {}' 'load struct lid* = &<0>' 'load unsigned int = 1' \
        'call lid_init_half (<1>, <2>)' 'call lid_read ? (<1>)'
    learned 'lid_init_half[$ret] = $success('
}

@test "a NULL whose ban has been loosened teaches no range of another argument" {
    build_own 'int pack(const int *table, int level);' \
        'int pack(const int *table, int level) { return level >= 5 ? *table : 1; }' -O0
    printf '%s\n' 'func pack[$0] = $non_null' 'func pack[$0] = $loose' >work/learned.rules
    judge 'load const int* = null' 'load int = 9' 'call pack (<0>, <1>)'
    run ! learned '$range'
    holds '.verdict == "hardening"' finding.json
}
