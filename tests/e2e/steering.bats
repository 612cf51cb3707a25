#!/usr/bin/env bats
# The commands of docs/guide/steering.md, taken from the page itself, on Debian's libtasn1.

load common

# commands HEADING: those under the heading that starts so.
commands() {
    awk -v heading="$1" '/^```$/ { inside = 0 } inside && wanted { print }
        /^```sh$/ { inside = 1 } /^#/ && !inside { wanted = index($0, heading) == 1 }' \
        "$ROOT/docs/guide/steering.md"
}

# follow HEADING: any failure ends it. `fuzz` runs only a few programs, and may find a bug.
follow() {
    local earlier=0 stats=work/out/default/fuzzer_stats
    [ ! -e "$stats" ] || earlier=$(sed -n 's/^execs_done *: //p' "$stats")
    commands "$1" | sed -E "s/^callfuzz fuzz .*/& -s 1 --afl '-E $((earlier + 100))' || [ \$? = 1 ]/" >script
    [ -s script ] && PATH=$(dirname "$CALLFUZZ"):$PATH sh -e script
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    follow '# Steering'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR/work" .
}

@test "why explains the page's function" {
    run -0 follow '## 1.'
    grep -E '^asn1_der_coding is (not )?reached' <<<"$output"
}

@test "the page's rules, samples and dictionary are taken in" {
    follow '## 2.'
    callfuzz rules work --json | holds 'map(select(.source == "user").kind) | sort == ["array_len", "constant"]'
    run -0 follow '## 4.'
    contains "$output" 'Took in 1 sample'
    run -0 follow '## 5.'
    contains "$output" 'Took in 5 words'
}

@test "the page's seed gets past the constructor" {
    run -0 follow '## 3.'
    [ "$(grep -cE '^<[0-9]+> asn1_(parser2tree|create_element)\(.*\) = 0$' <<<"$output")" = 2 ]
    callfuzz status work --json | holds '.functions.not_reached | type == "array" and
        index("asn1_parser2tree") == null and index("asn1_create_element") == null'
}

@test "the page's helpers give their objects to the library's functions" {
    run -0 follow '## 6.'
    contains "$output" 'make_order("7") = heap block'
    callfuzz status work --json | holds '.functions.not_reached | type == "array" and
        index("asn1_print_structure") == null and index("asn1_dup_node") == null'
    local seed
    for seed in work/seeds/pilot-asn1_*; do
        callfuzz show work "$seed"
    done >programs
    grep -E 'call make_(order|definitions) ' programs
}

@test "helpers do not change which of the library's functions are internal" {
    printf 'int jar_%s(void);\n' {a..j} >jar.h
    echo '#include "parts.h"' >>jar.h
    echo 'int jar_lid(void); int glue(void);' >parts.h
    printf 'int %s(void) { return 0; }\n' jar_{a..j} jar_lid glue >jar.c
    printf 'static inline int make_%s(void) { return jar_a(); }\n' one two three >helpers.h
    build_library libjar.so jar.c
    callfuzz build -o jar -H jar.h -H helpers.h -l ./libjar.so
    holds '[.functions[] | select(.internal).name] == ["glue"]' jar/api.json
}

@test "a fault that one unnamed bit brings on teaches no range" {
    mkdir own && cd own
    build_own 'int copy(unsigned char options);' 'int copy(unsigned char options) {
        volatile char *block = malloc(4); if (!block) return -1;
        block[options & 8 ? 4 : 0] = 0; free((char *)block); return 0; }'
    callfuzz fuzz work -V 3 -s 1 || (($? == 1))
    callfuzz rules work --json | holds 'all(.kind != "range")'
    callfuzz triage work --json | holds 'any(.kind == "heap-overflow")'
}

@test "a learned order that other rules make impossible is dropped" {
    mkdir own && cd own
    build_own 'struct codec { int mode; }; int enc_init(struct codec *c), dec_init(struct codec *c);
        int encode(struct codec *c, int n);' '
        int enc_init(struct codec *c) { return c->mode = 1, 0; }
        int dec_init(struct codec *c) { return c->mode = 2, 0; }
        int encode(struct codec *c, int n) { return c->mode == 1 && n > 3 ? 0 : -1; }'
    # shellcheck disable=SC2016 # They are rules.
    printf '%s\n' 'func enc_init[$0] = $init' 'func dec_init[$0] = $init' \
        'ctx encode[$0] <- enc_init' 'ctx enc_init[$0] <- ! dec_init' 'ctx dec_init[$0] <- ! enc_init' >work/user.rules
    # shellcheck disable=SC2016
    echo 'ctx encode[$0] <- dec_init // fault: without it, it faults [witnesses/fault-0]' >work/learned.rules
    callfuzz why work encode --json | holds '.cause == "contradiction"'
    fuzz_until status_is '.functions.reached == 3'
    fuzz_ended_with 0
}
