#!/usr/bin/env bats
# Large libraries and many rules: what callfuzz writes, it reads back.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "learning goes on in a campaign that has many rules, and keeps them all" {
    build_own 'int peek(const int *at); int idle(int a);' \
        'int peek(const int *at) { return *at; } int idle(int a) { return a; }'
    seq -f "func idle[\$0] = \$range(0, %.0f) // fault: $(printf '%0150d' 0)" 30000 >work/learned.rules
    callfuzz learn work -s 1
    callfuzz rules work >listed
    grep -qF 'func peek[$0] = $non_null' listed
    [ "$(grep -c '^func idle.*range' listed)" = 30000 ]
    [ "$(grep -c '^1 func idle.*range' work/learned.history)" = 30000 ]
    # The same again as the user's, which set all the learned ones aside.
    cp listed work/user.rules
    [[ $(callfuzz rules work | tail -1) == *'(header 0, fault 0, user 3000'?')' ]]
}

@test "every function that does not compile is skipped for its own reason" {
    build_own "$(seq -f 'int fine%.0f(int a);' 3)
        $(seq 90 | sed 's/.*/int old&(int a) __attribute__((unavailable("no &")));/')" \
        "$(seq -f 'int fine%.0f(int a) { return a; }' 3)
        $(seq -f 'int old%.0f(int a) { return a; }' 90)"
    [ "$(jq -c '[.functions[].name]' work/api.json)" = '["fine1","fine2","fine3"]' ]
    [ "$(jq '[.skipped[] | select(.reason | test("unavailable: no [0-9]+$"))
        | select((.function | ltrimstr("old")) == (.reason | sub(".* "; "")))] | length' work/api.json)" = 90 ]
}

@test "a model that could not be read back is not built" {
    local nest
    nest=$(seq 201 | awk '{ print "struct s" $1 " { " ($1 > 1 ? "struct s" $1 - 1 : "int") " a; };" }')
    run -2 build_own "$nest int f(int a);" 'int f(int a) { return a; }'
    contains "$output" '"struct s200" is too large, too deeply nested'
    [ ! -e work/api.json ]
}

@test "a function that the harness would shadow is skipped" {
    build_own 'int end(int a); int main(void); int ends(int a);' \
        'int end(int a) { return a; } int main(void) { return 0; } int ends(int a) { return a; }'
    [ "$(jq -c '[.functions[].name, .skipped[].function]' work/api.json)" = '["ends","end","main"]' ]
}
