#!/usr/bin/env bats
# Arrays that end in a sentinel, initialiser macros, and handles in fields.
# shellcheck disable=SC2016 # A `$` in single quotes is a rule's.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libmenu.so "$FIXTURES/tables/menu.c" -O0
    callfuzz build -o work -H "$FIXTURES/tables/menu.h" -l ./libmenu.so
    callfuzz learn work -s 1
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    WORK=$BATS_FILE_TMPDIR/work
}

@test "initialisers and the readers of fields are functions of the model" {
    holds '[.functions[] | select(.macro) | "\(.macro) \(.name)(\([.params[].type] | join(",")))"] == [
        "value MENU_ITEM_NUMBER(const char*,long)", "value MENU_ITEM_TEXT(const char*,const char*)",
        "value MENU_ITEM_GROUP(const char*,const struct menu_item*)", "value MENU_END()",
        "value KEY(int,const char*)", "value KEY_LAST()", "defaults MENU_OPTIONS_INIT(menu_options*)",
        "getter menu_front(const menu*)", "field menu_item__items(const menu_item*)",
        "field menu_page__first(const struct menu_page*)",
        "field menu_page__private_line(const struct menu_page*)",
        "field menu_line__next(const struct menu_line*)"]' "$WORK/api.json"
}

@test "a sentinel is learned, whether it is zero or a macro's, and only where there is one" {
    run -0 grep -oE '^func menu_.*\$(terminated|ends_with\(\w*\))' "$WORK/learned.rules"
    [[ $output == 'func menu_new[$0] = $terminated
func menu_keys[$0] = $ends_with(KEY_LAST)
func menu_words[$0] = $terminated' ]]
}

@test "an argument of a row that makes the library abort is left null" {
    run -0 grep -o '^func MENU_.*= $null' "$WORK/learned.rules"
    [[ $output == 'func MENU_ITEM_TEXT[$1] = $null' ]]
}

@test "the header's hints read public fields, and a user's rules add and remove some" {
    run -0 callfuzz rules "$WORK"
    contains "$output" 'type struct menu_page[first] = $handle'
    [[ $output != *'[private_line] = $handle'* ]]

    cp -r "$WORK" work
    echo 'type menu_key[label] = $handle' >work/user.rules
    run -2 callfuzz rules work
    contains "$output" 'this rule is for a field of a type that points to a struct'
    echo 'func menu_keys[$0] = $ends_with(KEY)' >work/user.rules
    run -2 callfuzz rules work
    contains "$output" 'KEY must take nothing, and give a struct menu_key'
}

@test "a program with all three runs, and so does its C" {
    cat >program.txt <<'END'
<0> load char[] = "a"
<1> load const char* = &<0>
<2> load long = 5
<3> call MENU_ITEM_NUMBER (<1>, <2>)
<4> load menu_item[3] = {<3>, <3>}
<5> load const struct menu_item* = &<4>
<6> call MENU_ITEM_GROUP (<1>, <5>)
<7> call MENU_END ()
<8> load menu_item[] = {<6>, <3>, <7>}
<9> load const menu_item* = &<8>
<10> call menu_new (<9>)
<11> load int = <10>[items]
<12> load int = 3
assert fatal eq(<11>, <12>)
<13> call menu_front (<10>)
<14> call menu_page__first (<13>)
<15> call menu_line_length ? (<14>)
<16> load int = 4711
assert fatal eq(<15>, <16>)
<17> load menu_options = {}
<18> load menu_options* = &<17>
call MENU_OPTIONS_INIT (<18>)
<19> call menu_configure ? (<18>)
<20> load int = 80
assert fatal eq(<19>, <20>)
<21> call KEY_LAST ()
<22> load struct menu_key[] = {<21>}
<23> load const struct menu_key* = &<22>
call menu_keys ? (<23>)
END
    run -0 callfuzz run "$WORK" program.txt
    callfuzz export "$WORK" program.txt >program.c
    contains "$(cat program.c)" ' = MENU_ITEM_NUMBER('
    contains "$(cat program.c)" '->first;'
    cc -Wall -Wextra -Werror program.c "$FIXTURES/tables/menu.c" -I "$FIXTURES/tables" -o program
    ./program
}

# verdict_of PROGRAM
verdict_of() {
    cp -r "$WORK" "work-$1"
    rm -rf "work-$1/faults"
    callfuzz triage "work-$1" "$1" --json | jq -r '.[].verdict'
}

@test "a fault behind a public field is a bug, and one behind a private field is not" {
    cat >public <<'END'
<0> load menu_item[1] = {}; <1> load const menu_item* = &<0>
<2> call menu_new (<1>)
<3> call menu_front (<2>)
<4> call menu_page__first (<3>)
<5> load char[] = "!"; <6> load const char* = &<5>
call menu_line_share ? (<4>, <6>)
END
    sed s/__first/__private_line/ public >private
    [[ $(verdict_of public) == bug ]]
    [[ $(verdict_of private) == unconfirmed ]]
}

@test "a table with no sentinel is misuse, and a row that the library refuses is no bug" {
    cat >endless <<'END'
<0> load char[] = "a"; <1> load char* = &<0>
<2> load char*[] = {<1>, <1>}; <3> load char** = &<2>
call menu_words ? (<3>)
END
    [[ $(verdict_of endless) == misuse ]]
    cat >refused <<'END'
<0> load char[] = "a"; <1> load const char* = &<0>
<2> load char[] = "x1"; <3> load const char* = &<2>
<4> call MENU_ITEM_TEXT (<1>, <3>)
<5> load menu_item[2] = {<4>}; <6> load const menu_item* = &<5>
call menu_new ? (<6>)
END
    [[ $(verdict_of refused) =~ ^(misuse|hardening|unconfirmed)$ ]]
}
