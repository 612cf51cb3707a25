#!/usr/bin/env bats
# Man pages, the rules that documentation states, and private functions.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# The functions that the seeds call.
seeded() {
    local seed
    for seed in work/seeds/*; do
        callfuzz show work "$seed"
    done | grep -oE 'call [a-z_]+' | cut -c6- | LC_ALL=C sort -u | xargs
}

@test "a man page gives each function its own paragraphs, names and rules" {
    mkdir -p include share/man/man3
    echo 'int jar_fill(char *); int jar_tilt(int); int jar_shut(int); int jar_other(int);' >include/jar.h
    echo 'int jar_fill(char *p) { return *p; } int jar_tilt(int n) { return n; }
          int jar_shut(int n) { return n; } int jar_other(int n) { return n; }' >jar.c
    build_library libjar.so jar.c
    gzip >share/man/man3/jar_fill.3.gz <<'END'
.TH JAR 3
.SH NAME
jar_fill, jar_tilt \- work a jar
.SH SYNOPSIS
.B #include <jar.h>
.BI "int jar_fill(char *" room );
.BI "int jar_tilt(int " angle );
.SH DESCRIPTION
Jars hold things.
.PP
.BR jar_fill ()
fills it.
.PP
\fIroom\fP must be at least 12 bytes.
.PP
.BR jar_tilt ()
tilts it.
.SH AUTHOR
Nobody.
END
    echo '.so man3/jar_fill.3' >share/man/man3/jar_tilt.3
    printf '%s\n' '.Sh SYNOPSIS' '.In jar.h' '.Fn jar_shut "int force"' '.Sh DESCRIPTION' \
        'It uses' '.Fa force .' >share/man/man3/jar_shut.3
    printf '%s\n' '.SH SYNOPSIS' '#include <pot.h>' '.SH DESCRIPTION' 'No.' >share/man/man3/jar_other.3
    callfuzz build -o work -H include/jar.h -l ./libjar.so
    # shellcheck disable=SC2016 # The backquotes are the documentation's.
    holds '[.functions[] | [.params[0].name, .doc]] == [
        ["room", "Jars hold things.\n`jar_fill`() fills it.\n`room` must be at least 12 bytes."],
        ["angle", "Jars hold things.\n`jar_tilt`() tilts it."],
        ["force", "It uses `force`."], ["", null]]' work/api.json
    run -0 callfuzz rules work
    contains "$output" "func jar_fill[\$0] = \$arr_len(12)"
    contains "$output" 'must be at least 12 bytes.'
}

@test "private functions are fuzzed only on request, and programs may still call them" {
    cat >one.h <<'END'
int one_open(int n);
int one_close(int n);

/* Internal use only. */
int one_poke(int n);

int _one_peek(int n);
int _one_note(const char *file);
#define one_note() _one_note(__FILE__)
#ifdef __GNUC__
static inline int one_twice(int n) { return 2 * n; }
#endif

#ifdef ONE_BODY
static int helper(int n);
int one_open(int n) { return helper(n); }
int one_close(int n) { return n; }
int one_poke(int n) { return n; }
int _one_peek(int n) { return n; }
int _one_note(const char *file) { return !file; }
static int helper(int n) { return n + 1; }
#endif
END
    run -0 callfuzz build -o work -H one.h -- -DONE_BODY
    contains "$output" '3 are private'
    contains "$output" "1 only in the header's implementation part, such as helper"
    holds '[.functions[] | select(.private) | [.name, .private]] ==
        [["one_poke", "documented"], ["_one_peek", "underscore"], ["helper", "implementation"]]' work/api.json
    [ "$(seeded)" = '_one_note one_close one_open one_twice' ]

    printf '<0> load int = 1\n<1> call helper ? (<0>)\n' >helper.prog
    callfuzz run work helper.prog

    echo 'func_include one_*,helper' >work/user.rules
    rm -r work/seeds
    callfuzz build -o work -H one.h -- -DONE_BODY
    [ "$(seeded)" = 'helper one_close one_open one_twice' ]

    callfuzz build -o only -H one.h --only 'one_*' --only helper -- -DONE_BODY
    holds '[.functions[] | select(.private) | .name] == ["one_poke"]' only/api.json
}
