#!/usr/bin/env bats
# The verb `why`, the obstacles in `status`, and what counts as reached. The queues are written by hand.
# shellcheck disable=SC2016 # The dollars are those of rules.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libvault.so "$FIXTURES/vault/vault.c" -fno-builtin
    callfuzz build -o built -H "$FIXTURES/vault/vault.h" -l ./libvault.so --skip vault_spare
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p work/out/default/queue
    cp -a "$BATS_FILE_TMPDIR"/built/{api.json,compare_sites,harness,lib} work
    echo 'func_exclude vault_wait' >work/user.rules
    enqueue 'call vault_count ? ()'
}

enqueue() {
    echo "$1" >program
    callfuzz pack work program -o "work/out/default/queue/id:$(md5sum <program | cut -c1-8)"
}

# on_vault STATEMENTS: they have a vault as <1>.
on_vault() {
    enqueue "<0> load int = 4242; <1> call vault_open (<0>); assert non_null(<1>); $1"
}

# why_holds FUNCTION FILTER
why_holds() {
    callfuzz why work "$1" --json >why.json
    holds "$2" why.json || ! cat why.json
}

@test "a refusal does not count as reached, and an answer does" {
    on_vault '<3> call vault_seal ? (<1>); <4> call vault_is_sealed ? (<1>); <5> call vault_get_depth ? (<1>)
        <6> load char[] = "k"; <7> load const char* = &<6>; <8> call vault_find ? (<1>, <7>)
        <9> call vault_unlock ? (<1>, <7>); <10> call vault_get_cookie ? (<1>)
        <11> load int = 0; <12> load int* = &<11>; <13> call vault_flush ? (<1>, <12>)
        <14> load struct drawer* = null; <15> load struct drawer** = &<14>; <16> call vault_draw ? (<1>, <15>)
        <17> load char[] = "z"; <18> load const char* = &<17>; <19> call vault_compare ? (<7>, <18>)
        <20> call vault_panic ? (<1>)'
    enqueue '<0> load int = 1; <1> call vault_open ? (<0>); <2> call vault_peek ? (<1>)'
    callfuzz status work --json >status.json
    holds '.functions | .reached == 6 and .returned == 12 and (.not_reached | index("vault_open", "vault_peek",
        "vault_seal", "vault_find", "vault_unlock", "vault_flush", "vault_draw") != null)' status.json
    holds '.functions.why_not_reached | (.vault_seal | contains("returned VAULT_LOCKED (3)"))
        and (.vault_flush | contains("left VAULT_LOCKED (3) in status ($1)"))' status.json
}

@test "a damaged list of comparisons is not acted out" {
    echo 'func vault_open[$0] = 7' >>work/user.rules
    truncate -s -1 work/compare_sites
    printf x >>work/compare_sites
    why_holds drawer_size '.cause == "refusal" and (.reason | contains("returned NULL, with errno EPROTO"))'
}

@test "the chain leads to the maker that fails, with all that the library says" {
    echo 'func vault_open[$0] = 7' >>work/user.rules
    why_holds drawer_size '.cause == "rule" and (.reason | contains("it works when version ($0) is 4242"))'
    # Without the comparisons, only the refusal is known.
    rm work/compare_sites
    why_holds drawer_size '.reached == false and [.chain[].function] == ["drawer_size", "vault_draw", "vault_open"]
        and .chain[1].handle == "struct vault" and .cause == "refusal" and .subject == "vault_open"
        and (.reason | contains("returned NULL, with errno EPROTO"))
        and (.evidence | index("It printed \"vault: no version 7\".") != null)'
    jq -r .program why.json >best
    run -0 callfuzz run work best
    contains "$output" 'vault_open(7) = null'
    callfuzz status work --json | holds '.obstacles[0] | .name == "vault_open" and .cause == "refusal"
        and (.blocks | index("drawer_size", "vault_peek") != null)'
    contains "$(callfuzz status work)" $'says more):\n  vault_open blocks '
    contains "$(<"$(callfuzz report work)")" '<li><code>vault_open</code> blocks '
}

@test "a compared string is found, and the line for it takes the next function further" {
    on_vault 'call vault_peek ? (<1>)'
    echo 'func vault_open[$0] = 4242' >>work/user.rules
    why_holds vault_unlock '.cause == "value" and .rule == "func vault_unlock[$1] = \"open sesame\""
        and (.evidence | any(contains("with \"open sesame\"")) and any(contains("says \"wrong word\"")))'
    jq -r .rule why.json >>work/user.rules
    why_holds vault_seal '.cause == "state" and .rule == "ctx vault_seal[$0] <- vault_unlock"'
    jq -r .rule why.json >>work/user.rules
    why_holds vault_seal '.cause == "time" and .rule == "func_key vault_seal"'
}

@test "under QEMU, the rule that forbids a compared constant is named" {
    need_qemu
    rm -r work
    cc -O1 -fPIC -shared "$FIXTURES/vault/vault.c" -o libvault.so
    callfuzz build -o work -H "$FIXTURES/vault/vault.h" -l ./libvault.so --backend qemu
    mkdir -p work/out/default/queue
    echo 'func vault_open[$0] = $range(0, 9) // fault: a guess' >work/learned.rules
    why_holds vault_peek '.cause == "rule" and .rule == "func vault_open[$0] = $any"
        and (.reason | contains("when version ($0) is 4242")) and (.evidence | any(contains("0x1092")))'
    echo 'func vault_tune[$0] = $range(0, 9)' >work/user.rules
    enqueue '<0> load int = 1; call vault_tune ? (<0>)'
    why_holds vault_tune '.reached and .cause == "rule" and .rule == null and (.reason | contains("is 70000"))
        and (.advice | contains("out of user.rules"))'
}

@test "rules that contradict each other are named, and no others" {
    printf '%s\n' 'func vault_open[$0] = 4242' 'func vault_find[$0] = $non_null' 'func vault_find[$1] = $null' \
        'func vault_find[$1] = $non_null' 'ctx vault_peek[$0] <- vault_wait' >>work/user.rules
    why_holds vault_find '.cause == "contradiction" and ([.reason | scan("func [^=]*= [$a-z_]*")] | sort)
        == ["func vault_find[$1] = $non_null", "func vault_find[$1] = $null"]'
    contains "$(callfuzz status work)" "$(jq -r .reason why.json)"
    why_holds vault_peek '[.chain[].cause] == ["contradiction", "excluded"]
        and (.chain[0].reason | contains("ctx vault_peek[$0] <- vault_wait"))'
}

@test "a handle with no maker, a skipped function and a reached one each get their answer" {
    why_holds ghost_name '.cause == "no_maker" and .chain[0].handle == "struct ghost"'
    why_holds vault_spare '.cause == "skipped" and .program == null'
    run -0 callfuzz why work vault_count
    [ "${lines[0]}" = 'vault_count is reached.' ]
    contains "$output" 'call vault_count ? ()'
}

@test "a list in learned.rules is named like any other rule" {
    echo 'func_exclude vault_peek' >work/learned.rules
    why_holds vault_peek '.cause == "excluded" and .rule == null and (.advice | contains("func_exclude vault_peek"))'
    callfuzz status work --json | holds '.functions.why_not_reached.vault_peek | contains("func_exclude vault_peek")'
}

@test "an unknown function and a campaign of drivers are errors" {
    run -2 callfuzz why work vault_oppen
    contains "$output" "no function 'vault_oppen'; did you mean vault_open?"
    run -2 callfuzz why work
    contains "$output" 'callfuzz why DIR FUNCTION'
    mkdir tests
    echo '{"version": 1}' >tests/drivers.json
    run -2 callfuzz why tests f
    contains "$output" 'holds drivers'
}

@test "a library that turns everything down has still been fuzzed" {
    rm -r work
    build_own 'int check(const char *data, size_t size);' \
        'int check(const char *data, size_t size) { return data && size && *data ? -2 : -1; }'
    run -0 callfuzz fuzz work -V 2 -s 1
    contains "$output" 'Reached 0 of 1'
    callfuzz status work --json | holds '.functions.returned == 1'
}

@test "a refusal is put down to a made-up handle, with a line that mends it" {
    rm -r work
    build_own 'typedef char *tune; tune tune_create(void); int tune_seek(tune player, int time);' \
        'static char only[8]; tune tune_create(void) { return only; }
        int tune_seek(tune player, int time) { return player == only ? 0 : -1; }'
    why_holds tune_seek '.cause == "no_maker" and .rule == "alias tune <- tune_create($ret),tune_seek($0)"'
    jq -r .rule why.json >>work/user.rules
    why_holds tune_seek '.cause == "time"'
}

@test "a refusal is put down to the loader that never works" {
    rm -r work
    build_own '#define TUNE_ERROR_STATE 8
        typedef char *tune; tune tune_create(void);
        int tune_load(tune player, const char *text, char *error);
        /** Seeks.
         * @return 0, or a negative code if nothing is loaded. */
        int tune_seek(tune player, int time);' \
        'tune tune_create(void) { return calloc(1, 8); }
        int tune_load(tune player, const char *text, char *error) { if (error) strcpy(error, "no"); return -1; }
        int tune_seek(tune player, int time) { return -TUNE_ERROR_STATE; }'
    printf '%s\n' 'func tune_load[$2] = $arr_len(8)' 'func tune_load[$2] = $output' 'func tune_load[$2] = $non_null' \
        >work/user.rules
    why_holds tune_seek '[.chain[] | .function, .cause] == ["tune_seek", "state", "tune_load", "refusal"]
        and (.chain[0].reason | contains("returned -TUNE_ERROR_STATE (-8)"))
        and (.evidence | index("In error it left \"no\".") != null)'
}

@test "an empty struct is nothing found, whatever its padding holds" {
    rm -r work
    build_own 'struct blob { char *data; int size; }; struct blob shelf_fetch(int index);
        int shelf_store(struct blob blob);' \
        'struct blob shelf_fetch(int index) { struct blob none; memset(&none, 1, sizeof none);
            none.data = NULL; none.size = 0; return none; }
        int shelf_store(struct blob blob) { return blob.data ? 0 : -1; }' -O0
    mkdir -p work/out/default/queue
    enqueue '<0> load int = 1; call shelf_fetch ? (<0>)'
    why_holds shelf_fetch '.reached == false and (.reason | contains("returned an empty struct"))'
    why_holds shelf_store '.subject == "shelf_fetch" and .rule == "type struct blob = $any"'
}

@test "a handle that a getter only gives back has no maker, and that is traced through a setter" {
    rm -r work
    build_own 'struct lang; struct parser; struct tree; struct parser *parser_new(void);
               int parser_set_lang(struct parser *p, const struct lang *l); const struct lang *parser_lang(const struct parser *p);
               struct tree *parser_parse(struct parser *p); int tree_size(struct tree *t);' \
        'struct lang { int n; }; struct parser { const struct lang *lang; };
         struct parser *parser_new(void) { return calloc(1, sizeof(struct parser)); }
         int parser_set_lang(struct parser *p, const struct lang *l) { p->lang = l; return l->n; }
         const struct lang *parser_lang(const struct parser *p) { return p->lang; }
         struct tree *parser_parse(struct parser *p) { return p->lang ? malloc(4) : 0; }
         int tree_size(struct tree *t) { return *(int *)t; }' -O0
    mkdir -p work/out/default/queue
    enqueue 'call parser_new ? ()'
    callfuzz why work tree_size | grep 'parser_lang only gives back one that parser_set_lang was given'
}
