# Learning, on a library whose rules are known.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule, and jq's variables.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library librulebook.so "$FIXTURES"/rulebook/*.c
    callfuzz build -o learned -H "$FIXTURES/rulebook/rulebook.h" -l ./librulebook.so
    callfuzz learn learned >learn.log
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    learned=$BATS_FILE_TMPDIR/learned
}

build() {
    callfuzz build -o work -H "$FIXTURES/rulebook/rulebook.h" -l "$BATS_FILE_TMPDIR/librulebook.so" "$@"
}

# has_rule DIR TEXT
has_rule() {
    callfuzz rules "$1" --json | holds --arg text "$2" 'any(.text == $text and .source == "fault")'
}

@test "each kind of rule is learned, whatever the parameters are called" {
    local rule
    for rule in 'func rb_checksum[$0] = $non_null' 'func rb_count_lines[$0] = $read_file' \
        'func rb_read_magic[$0] = $descriptor' 'func rb_uuid_text[$1] = $arr_len(37)' \
        'func rb_item_weight[$0] = $cast_from(struct rb_item*)' 'func rb_pack_init[$1] = "2.4.1"' \
        'func rb_pack_init[$2] = 24' 'func rb_pack[$0] = $init_with(rb_pack_init, 0)' \
        'func rb_item_done[$0] = $release' 'func rb_box_show[$1] = $taken_by($0)' \
        'func rb_box_dup_first[$ret] = $borrowed' 'func rb_version[$ret] = $static' \
        'func rb_box_open[$ret] = $success(== 0)' 'type struct rb_stream = $pinned'; do
        has_rule "$learned" "$rule" || { echo "not learned: $rule" && false; }
    done
}

@test "precision and recall stay high" {
    # Experiments have time limits, so a busy machine may cost a rule or two. bench/ has the figures.
    CALLFUZZ=$CALLFUZZ "$ROOT/bench/score.sh" --json "$learned" | tee /dev/stderr |
        holds '.precision >= 95 and .recall >= 95'
}

@test "a rule keeps its witness, which faults, and the pilot's seeds do not" {
    local witness
    witness=$(callfuzz rules "$learned" --json |
        jq -r 'map(select(.function == "rb_checksum" and .kind == "non_null"))[0].witness')
    run -1 callfuzz run "$learned" "$learned/${witness#"$learned/"}"
    contains "$output" 'rb_checksum(null'
    callfuzz run "$learned" "$learned"/seeds/pilot-*-0 >/dev/null
    contains "$(<"$BATS_FILE_TMPDIR/learn.log")" 'working calls of 59 of 59'
}

@test "a bare afl-fuzz learns by itself, saves no crash of a correct library, and goes on after a restart" {
    # No rule can name a field behind a void*, which this function would need.
    build --skip rb_label_indent
    bare_afl_fuzz work -V 2 -s 1
    AFL_AUTORESUME=1 bare_afl_fuzz work -V 6 -s 2
    has_rule work 'func rb_uuid_text[$1] = $arr_len(37)'
    holds '[.functions[].rounds] | min >= 1' work/pilot.json
    ls work/faults/*,explained
    run ! ls work/out/default/crashes*/id*
}

@test "a read past a truthful length stays a crash, and becomes no rule" {
    build_own 'int parse(const char *text, size_t size);' '
        int parse(const char *text, size_t size) {
            int marks = 0;
            for (size_t i = 0; text && i < size; i++)
                if (text[i] == 44)
                    marks += text[i + 1];
            return marks;
        }'
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 120 -s 1
    ls work/out/default/crashes/id*
    callfuzz rules work --json | holds 'map(.kind) - ["avoid"] == ["equal"]'
}

@test "a loop that goes one too far is a bug, and an index or a bit's number is not" {
    build_own 'int sum(const unsigned char *data, size_t len); int pick(const int *table, size_t len);
        int has(const unsigned char *map, size_t count);' '
        int sum(const unsigned char *data, size_t len) {
            int total = 0;
            for (size_t i = 0; data && i <= len; i++)
                total += data[i];
            return total;
        }
        int pick(const int *table, size_t len) { return table ? table[len] : 0; }
        int has(const unsigned char *map, size_t count) { return map && map[count / 8] >> count % 8; }'
    run -1 callfuzz fuzz work -V 3 -s 1
    callfuzz triage work --json | holds 'map(select(.verdict == "bug").function) == ["sum"]'
}

@test "a rule is dropped once the library no longer needs it" {
    local source='int peek(const int *cell) { return CHECK *cell; }'
    build_own 'int peek(const int *cell);' "$source" -DCHECK=
    callfuzz learn work
    grep -q non_null work/learned.rules
    build_own 'int peek(const int *cell);' "$source" '-DCHECK=!cell?0:'
    callfuzz learn work
    run ! grep non_null work/learned.rules
}

@test "a call that changes what another covers becomes its preferred context" {
    build_own 'typedef struct lamp lamp; lamp *lamp_new(void); void lamp_flip(lamp *l);
        int lamp_glow(lamp *l); int lamp_age(lamp *l);' '
        struct lamp { int on; volatile int heat; };
        lamp *lamp_new(void) { return calloc(1, sizeof(lamp)); }
        void lamp_flip(lamp *l) { l->on ^= 1; }
        int lamp_glow(lamp *l) { if (l->on) l->heat += 2; return l->heat; }
        int lamp_age(lamp *l) { return l->on; }'
    CALLFUZZ_NO_RELATIONS=1 callfuzz learn work
    run ! grep ctx work/learned.rules
    callfuzz learn work
    [[ $(grep -o '^ctx[^/]*' work/learned.rules) == 'ctx lamp_glow[$0] <- lamp_flip ? ' ]]
}

@test "one void* typedef for two kinds of object is split" {
    build_own 'typedef void *handle; handle dot_new(void); handle page_new(void);
        int dot_get(handle h); int page_get(handle h);' '
        handle dot_new(void) { return calloc(1, 16); }
        handle page_new(void) { return calloc(1, 800); }
        int dot_get(handle h) { return h ? ((char *)h)[3] : 0; }
        int page_get(handle h) { return h ? ((char *)h)[700] : 0; }'
    callfuzz learn work
    grep -q 'alias handle_of_page_new <- page_get' work/learned.rules
    grep -q 'alias handle_of_dot_new <- dot_get' work/learned.rules
}

@test "a function that keeps faulting is used less, and status names it" {
    build_own 'int shaky(unsigned char n); int sound(int n);' '
        int shaky(unsigned char n) { return n % 3 == 2 ? *(volatile int *)NULL : n; }
        int sound(int n) { return n > 4 ? n / 2 : n; }'
    fuzz_until status_is '.functions.avoided == ["shaky"]'
    fuzz_ended_with 1
}

@test "with learning of rules off, only the header's remain" {
    build
    CALLFUZZ_NO_RULES=1 CALLFUZZ_NO_RELATIONS=1 callfuzz learn work
    callfuzz rules work --json | holds 'length > 0 and all(.source == "header")'
}

@test "the library's strings are in a dictionary that afl-fuzz takes" {
    build_own 'int is_open(const char *word);' 'int is_open(const char *word) { return !strcmp(word, "sesame") ||
        !strcmp(word, "urn:example:a-namespace-of-more-than-32-bytes") || !strcmp(word, "SELECT %s FROM T%d"); }'
    grep -q '"urn:example:a-namespace-of-more-than-32-bytes"' work/api.dict
    grep -q '"SELECT x FROM T1"' work/api.dict
    grep -qx '"sesame"' work/api.dict
    run -0 bare_afl_fuzz work -x work/api.dict -E 1
    contains "$output" 'extra tokens'
}

@test "a long text is not required because shorter ones are overrun" {
    build_own '#define BOOK_ID "a text that is longer than any other here"
        int book_check(const char *text);' \
        'int book_check(const char *text) { return text ? ((const volatile char *)text)[30] & 0 : 0; }'
    callfuzz learn work
    grep -q 'book_check\[$0\] = $arr_len' work/learned.rules
    run ! grep BOOK_ID work/learned.rules
}

@test "an initialiser that is hard to call is not barred, and one of another family is" {
    cd "$BATS_TEST_TMPDIR"
    build_own 'struct job { void *state; };
               int pack_init(struct job *j), pack_init_with(struct job *j, long key), scan_init(struct job *j), pack_run(struct job *j);' \
        'static int start(struct job *j, int kind) { *(int *)(j->state = malloc(4)) = kind; return 0; }
         int pack_init(struct job *j) { return j ? start(j, 1) : -1; }
         int pack_init_with(struct job *j, long key) { return j ? start(j, 1) - (key * key % 1000003 != 77) : -1; }
         int scan_init(struct job *j) { return j ? start(j, 2) : -1; }
         int pack_run(struct job *j) {
             if (!j || !j->state || *(int *)j->state != 1) return -2;
             int sum = 0; for (int i = 0; i < 4; i++) sum += i % 2 ? 1 : i ? 2 : 3;
             return sum; }' -O0
    callfuzz learn work
    [[ $(grep -o 'pack_run.* = .init_with([a-z_]*' work/learned.rules | sed 's/.*(//' | sort | xargs) == "pack_init pack_init_with" ]]
}

@test "a number that is named as a place is not learned as a length" {
    cd "$BATS_TEST_TMPDIR"
    build_own 'int sum_to(const unsigned char *data, int offset), sum_of(const unsigned char *data, int reach);' \
        'int sum_to(const unsigned char *data, int offset) { int sum = 0; while (offset > 0) sum += data[--offset]; return sum; }
         int sum_of(const unsigned char *data, int reach) { return sum_to(data, reach); }' -O0
    callfuzz learn work
    [[ $(grep -o 'sum_[a-z]*\[..\] = .len(' work/learned.rules | cut -c1-6 | xargs) == sum_of ]]
}

@test "two names for a renamed void pointer are two kinds of handle" {
    cd "$BATS_TEST_TMPDIR"
    build_own 'typedef void *voidp; typedef voidp reader; typedef voidp writer;
               reader reader_open(void); int reader_next(reader r), reader_left(reader r);
               writer writer_open(void); int writer_put(writer w), writer_size(writer w);' \
        'reader reader_open(void) { return malloc(1); }  writer writer_open(void) { return malloc(2); }
         int reader_next(reader r) { return !r; }  int reader_left(reader r) { return !r; }
         int writer_put(writer w) { return !w; }  int writer_size(writer w) { return !w; }'
    callfuzz rules work >listed
    grep 'alias reader <- .*reader_next' listed
    grep 'alias writer <- .*writer_open' listed
}

@test "rules that are missing from learned.rules are counted in a warning, once" {
    build_own 'int peek(const int *cell);' 'int peek(const int *cell) { return *cell; }'
    callfuzz learn work
    sed -i /non_null/d work/learned.rules
    run -0 callfuzz learn work
    contains "$output" 'learned.rules has lost 1 rule,'
    run -0 callfuzz learn work
    [[ $output != *'has lost'* ]]
}
