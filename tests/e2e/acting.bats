# Loops, callbacks that act and the library's own output, from a campaign to its findings.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
}

build_acting() {
    build_library libacting.so "$FIXTURES/acting/acting.c"
    callfuzz build -o work -H "$FIXTURES/acting/acting.h" -l ./libacting.so "$@"
}

@test "a bug that takes 40 calls is found, and reproduced with a loop" {
    build_acting --only 'act_tally_new' --only 'act_tally_step'
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 120 -s 1
    run -1 --separate-stderr callfuzz triage work --json
    holds 'length == 1 and .[0].function == "act_tally_step" and .[0].reproduced' <<<"$output"
    grep 'for (size_t' work/findings/*/repro.c
}

@test "run shows each round, and triage finds the chunk that faults" {
    build_acting
    cat >chunks.txt <<'END'
<0> call act_tally_new ()
<1> load unsigned char[2] = "ab"
<2> load unsigned char* = &<1>
<3> load size_t = len(<1>)
<4> call act_tally_feed ? (<0>, <2>, <3>)
<5> load char[] = "cd!f"
<6> repeat 9 (<4>) feed <1> from <5>
END
    run -1 callfuzz run work chunks.txt
    [[ $(grep -c '^<6> again <4> act_tally_feed' <<<"$output") == 2 ]]
    run -1 --separate-stderr callfuzz triage work chunks.txt --json
    holds '.[0].function == "act_tally_feed" and .[0].reproduced' <<<"$output"
}

@test "data from a read callback is a bug's cause, and what a stand-in returns is not" {
    build_own 'int load(long (*read)(void *, char *, size_t)); int sort(int (*order)(int, int));' \
        'int load(long (*read)(void *, char *, size_t)) {
             char head[4]; if (read && read(0, head, 4) == 4 && !memcmp(head, "BOOM", 4)) abort(); return 0; }
         int sort(int (*order)(int, int)) { if (order && order(1, 1)) abort(); return 0; }'
    echo '<0> load char[] = "BOOM"; <1> load long(*)(void*,char*,size_t) = callback reads <0>; call load (<1>)' >a.txt
    echo '<0> load int = 1; <1> load int(*)(int,int) = callback returns <0>; call sort (<1>)' >b.txt
    run -1 --separate-stderr callfuzz triage work a.txt b.txt --json
    holds 'map({(.function): .verdict}) | add == {load: "bug", sort: "misuse"}' <<<"$output"
}

@test "an encoder's output gets past its decoder's checksum" {
    build_own 'size_t seal(unsigned char *out, size_t size); int unseal(const unsigned char *data, size_t size);' \
        'static unsigned char at(size_t i) { return (unsigned char)(i * i * 37 + 11) | 1; }
         size_t seal(unsigned char *out, size_t size) {
             for (size_t i = 0; out && size >= 24 && i < 24; i++) out[i] = at(i); return 24; }
         int unseal(const unsigned char *data, size_t size) {
             volatile unsigned wrong = !data || size < 24;
             for (size_t i = 0; data && size >= 24 && i < 24; i++) wrong |= data[i] ^ at(i);
             if (!wrong) abort(); return 0; }'
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz work -V 120 -s 1 --fail-on unconfirmed
    contains "$output" 'unseal aborted'
}

@test "a moved cursor, another family's struct and a misread callback make no bug" {
    build_own 'struct job { int *state; }; int next(const char **data, size_t size);
        void job_init(struct job *job); void job_back_init(struct job *job); int job_back_run(struct job *job);
        void skip(void (*read)(void *, size_t));' \
        'int next(const char **data, size_t size) {
             int sum = 0; while (data && *data && size--) sum += *(*data)++; return sum; }
         void job_init(struct job *job) { if (job) job->state = calloc(2, sizeof(int)); }
         void job_back_init(struct job *job) { job_init(job); if (job) job->state[0] = 1; }
         int job_back_run(struct job *job) { if (job && job->state && !job->state[0]) abort(); return 0; }
         void skip(void (*read)(void *, size_t)) { static char cookie; if (read) read(&cookie, 1); if (cookie) abort(); }'
    printf '%s\n' 'func next[$1] = $len([$0][&])' 'func job_back_run[$0] = $any' >work/user.rules
    echo '<0> load char[2] = "ab"; <1> load const char* = &<0>; <2> load const char** = &<1>
        <3> load size_t = len(<0>); <4> call next (<2>, <3>); repeat 2 (<4>)' >a.txt
    echo '<0> load struct job = {}; <1> load struct job* = &<0>; call job_init (<1>); call job_back_run (<1>)' >b.txt
    echo '<0> load char[] = "a"; <1> load void(*)(void*,size_t) = callback reads <0>; call skip (<1>)' >c.txt
    run -0 callfuzz triage work a.txt b.txt c.txt
    contains "$output" 'left the length'
    contains "$output" 'aborts on purpose'
    contains "$output" 'may break its contract'
}

@test "calls out of order, another handle's part and an untrue length make no bug" {
    build_own 'typedef struct doc doc; typedef struct page page; doc *doc_new(void); page *page_new(doc *d);
        void doc_update(doc *d); void doc_feed(doc *d, const char *data, size_t size); void doc_show(doc *d, page *p);
        void save(char *out, size_t *size); char *fill(char *out, int size); int count(const char *text);
        int name(const char *text, int encoding); void spin(unsigned step);' \
        'struct doc { int fed, is_stale; }; struct page { doc *owner; };
         doc *doc_new(void) { return calloc(1, sizeof(doc)); }
         page *page_new(doc *d) { page *p = malloc(sizeof *p); p->owner = d; return p; }
         void doc_update(doc *d) { if (d) d->is_stale = !d->fed; }
         void doc_feed(doc *d, const char *data, size_t size) { if (d && data && size) d->fed = 1; }
         void doc_show(doc *d, page *p) { if (d && ((d->fed && d->is_stale) || (p && p->owner && p->owner != d))) abort(); }
         void save(char *out, size_t *size) { if (out && size) { memset(out, 1, *size); *size += 8; } }
         char *fill(char *out, int size) { if (out && size > 0) *out = 0; return out; }
         int count(const char *text) { return text ? (int)strlen(text) : 0; }
         int name(const char *text, int encoding) { return encoding > 0 ? count(text) : 0; }
         void spin(unsigned step) { for (volatile unsigned i = 0; i < 9 && step < 9999; i += step) {} }'
    printf '%s\n' 'func save[$1][&] = $len($0)' 'func fill[$1] = $len($0)' 'func name[$1] = $len($0)' \
        'func doc_show[$1] = $any' 'func doc_feed[$2] = $len($1)' | sed 's|$| // fault: seen|' >work/learned.rules
    echo '<0> call doc_new (); assert non_null(<0>); call doc_update (<0>); <1> load char[] = "a"; <2> load char* = &<1>
        <3> load size_t = len(<1>); call doc_feed (<0>, <2>, <3>); <4> load page* = null; call doc_show (<0>, <4>)' >a.txt
    echo '<0> load char[4] = {}; <1> load char* = &<0>; <2> load size_t = len(<0>); <3> load size_t* = &<2>
        call save (<1>, <3>); call save (<1>, <3>)' >b.txt
    echo '<0> load char[0] = {}; <1> load char* = &<0>; <2> load int = len(<0>); <3> call fill (<1>, <2>)
        assert non_null(<3>); call count (<3>)' >c.txt
    echo '<0> load char[2] = "ab"; <1> load char* = &<0>; <2> load int = len(<0>); call name (<1>, <2>)' >d.txt
    echo '<0> load unsigned = 0; call spin (<0>)' >e.txt
    echo '<0> call doc_new (); <1> call doc_new (); <2> call page_new (<1>); call doc_show (<0>, <2>)' >f.txt
    for pair in 'a:aborts on purpose' 'b:left the length' 'c:how small' 'd:whatever its bytes' 'e:is 0' 'f:two objects are unrelated'; do
        rm -rf work/findings
        run -0 callfuzz triage work "${pair%%:*}.txt"
        contains "$output" "${pair#*:}"
    done
}

@test "the uses of one dangling pointer are one finding, named after the call that freed it" {
    build_own 'typedef struct box box; box *box_new(void); void box_trim(box *b); int box_first(box *b); int box_last(box *b);' \
        'struct box { int *items; }; box *box_new(void) { box *b = malloc(sizeof *b); b->items = calloc(4, 4); return b; }
         void box_trim(box *b) { if (b) free(b->items); }
         int box_first(box *b) { return b ? b->items[0] : 0; }
         int box_last(box *b) { return b ? b->items[3] : 0; }'
    for name in first last; do
        echo "<0> call box_new (); assert non_null(<0>); call box_trim (<0>); call box_$name (<0>)" >"$name.txt"
    done
    run -1 --separate-stderr callfuzz triage work first.txt last.txt --json
    holds 'length == 1 and (.[0] | (.id | startswith("box_trim-use-after-free")) and (.functions | length == 2))' <<<"$output"
}

@test "only a callback that is sure of its contract can take part in a bug" {
    build_own 'typedef void *(*alloc_fn)(void *, void *, size_t, size_t); int boot(alloc_fn alloc);
        int save(int (*write)(void *, const char *, size_t));
        struct wide { char *names[60]; int a, b, c; struct { long v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, w0, w1; } p, q, r, s; int (*check)(void); };
        int scan(struct wide *wide); int load(long (*read)(void *, char *, size_t), void (*warn)(void));' \
        'int boot(alloc_fn alloc) { char *p = alloc ? alloc(0, 0, 0, 64) : 0; if (p) memset(p, 1, 64); return !p; }
         int save(int (*write)(void *, const char *, size_t)) { if (write && !write(0, "a", 1)) abort(); return 0; }
         int scan(struct wide *wide) { if (wide && wide->check && !wide->check()) abort(); return 0; }
         int load(long (*read)(void *, char *, size_t), void (*warn)(void)) {
             char head[4]; if (read && warn && read(0, head, 4) == 4 && !memcmp(head, "BOOM", 4)) abort(); return 0; }'
    echo '<0> load alloc_fn = callback allocates; call boot (<0>)' >a.txt
    echo '<0> load char[8] = {}; <1> load int(*)(void*,const char*,size_t) = callback writes <0>; call save (<1>)' >b.txt
    echo '<0> load struct wide = {check: callback}; <1> load struct wide* = &<0>; call scan (<1>)' >c.txt
    echo '<0> load char[] = "BOOM"; <1> load long(*)(void*,char*,size_t) = callback reads <0>
        <2> load void(*)(void) = callback; call load (<1>, <2>)' >d.txt
    run -1 --separate-stderr callfuzz triage work [a-d].txt --json
    holds 'map({(.function): .verdict}) | add == {boot: "misuse", save: "misuse", scan: "misuse", load: "bug"}' <<<"$output"
}

@test "a bound that some bytes exceed is a bug, and a length that was only lowered is no misuse" {
    build_own 'size_t pack_bound(size_t size); void pack(char *out, const char *data, size_t size); void save(char *out, size_t *size);' \
        'size_t pack_bound(size_t size) { return size + 4; }
         void pack(char *out, const char *data, size_t size) {
             if (out && data && size) memset(out, 1, size + 4 + (*data == 33)); }
         void save(char *out, size_t *size) {
             static int calls; if (out && size && *size) { out[*size - 1 + 2 * calls++] = 1; --*size; } }'
    callfuzz learn work
    rm -rf work/faults work/learned.history
    printf '%s // fault: seen\n' 'func pack[$0] = $len_from(pack_bound)' 'func pack[$2] = $len($1)' \
        'func save[$1][&] = $len($0)' >work/learned.rules
    echo '<0> load char[2] = "!b"; <1> load const char* = &<0>; <2> load size_t = len(<0>); <3> call pack_bound (<2>)
        <4> load char[<3>] = {}; <5> load char* = &<4>; call pack (<5>, <1>, <2>)' >a.txt
    echo '<0> load char[4] = {}; <1> load char* = &<0>; <2> load size_t = len(<0>); <3> load size_t* = &<2>
        call save (<1>, <3>); call save (<1>, <3>)' >b.txt
    run -1 --separate-stderr callfuzz triage work a.txt b.txt --json
    holds 'map({(.function): .verdict}) | add == {pack: "bug", save: "unconfirmed"}' <<<"$output"
}

@test "an unterminated array in a struct that the library has kept makes no bug" {
    build_own 'struct head { const unsigned char *name; }; void keep(struct head *head); int measure(void);' \
        'static struct head *kept; void keep(struct head *head) { kept = head; }
         int measure(void) { return kept && kept->name ? (int)strlen((const char *)kept->name) : 0; }'
    echo '<0> load struct head = {}; <1> load struct head* = &<0>; call keep (<1>); <2> load unsigned char[2] = "ab"
        <3> load const unsigned char* = &<2>; update <0>[name] = <3>; call measure ()' >a.txt
    run -0 callfuzz triage work a.txt
    contains "$output" 'whose size it was not given'
}

@test "the caller's own cookie, handed back and taken for a handle, makes no bug" {
    build_own 'typedef void *door; door door_new(void); int door_width(door d); void *echo(void *cookie); void *pool(void);' \
        'door door_new(void) { static int width; int **d = malloc(sizeof *d); *d = &width; return d; }
         int door_width(door d) { return d ? **(int **)d : 0; }
         void *echo(void *cookie) { return cookie; }
         void *pool(void) { long **slots = malloc(sizeof *slots); slots[0] = (long *)-8; return slots; }'
    echo '<0> load char[8] = {}; <1> load void* = &<0>; <2> call echo (<1>); assert non_null(<2>); call door_width (<2>)' >a.txt
    echo 'func door_width[d] = $any' >work/user.rules
    echo '<0> call pool (); assert non_null(<0>); call door_width (<0>)' >b.txt
    run -0 callfuzz triage work a.txt
    contains "$output" 'is a plain pointer'
    rm -r work/findings
    run -0 callfuzz triage work b.txt
    contains "$output" 'is a plain pointer'
}

@test "bytes that are taken for a tagged struct with pointers make no bug" {
    build_own 'void plug(void *plugin); int work(void);' \
        'static int (*hook)(void); int work(void) { return hook ? hook() : 0; }
         void plug(void *plugin) { if (plugin && !memcmp(plugin, "PLUGIN01", 8)) memcpy(&hook, (char *)plugin + 8, 8); }'
    echo '<0> load char[16] = "PLUGIN01pointer"; <1> load void* = &<0>; call plug (<1>); call work ()' >a.txt
    run -0 callfuzz triage work a.txt
    contains "$output" 'nothing says what that must be'
}

@test "what guessed variable arguments have spoilt teaches no order of calls" {
    build_own 'typedef struct db db; db *db_new(void); void db_config(db *d, int op, ...); void db_set_hook(db *d, void (*hook)(void)); int db_run(db *d);' \
        'struct db { int *state; }; static int state;
         db *db_new(void) { db *d = malloc(sizeof *d); d->state = &state; return d; }
         void db_config(db *d, int op, ...) { if (d && op == 1234567) d->state = 0; }
         void db_set_hook(db *d, void (*hook)(void)) { if (d) d->state = &state; }
         int db_run(db *d) { return d ? *d->state : 0; }'
    echo '<0> call db_new (); assert non_null(<0>); <1> load int = const 1234567; call db_config (<0>, <1>); call db_run (<0>)' >a.txt
    run -0 callfuzz triage work a.txt
    contains "$output" 'guesses for its variable arguments'
    run -0 callfuzz rules work
    [[ $output != *'ctx db_run'* ]]
}

@test "a driver with loops and acting callbacks compiles, runs and leaks nothing" {
    build_acting
    cat >program <<'END'
<0> load char[] = "abcde"; <1> load act_read_fn = callback reads <0>; call act_sum_read (<1>)
<2> load act_alloc_fn = callback allocates; call act_use_memory (<2>)
<3> call act_tally_new (); <4> load unsigned char[3] = "abc"; <5> load unsigned char* = &<4>
<6> load size_t = len(<4>); <7> call act_tally_feed (<3>, <5>, <6>); repeat 9 (<7>) feed <4> from <0>
<8> load act_io_fn = callback reads <0>; call act_sum_exact (<8>)
END
    callfuzz export work program --driver >driver.c
    clang -Wall -Wextra -Werror -fsanitize=fuzzer,address -I"$FIXTURES/acting" driver.c \
        "$FIXTURES/acting/acting.c" -o driver
    bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc ./driver -runs=2000 -seed=1
}
