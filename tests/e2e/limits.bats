#!/usr/bin/env bats
# Input past a limit of docs/reference/formats.md is refused, under a cap on memory and time.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

STORED=$FIXTURES/stored

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libtally.so "$STORED/tally.c"
    callfuzz build -o work -H "$STORED/tally.h" -l ./libtally.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR/work" .
}

# LLVM's libraries take about half of this address space.
capped() (
    ulimit -v $((600 << 10)) -t 20
    exec timeout 120 "$CALLFUZZ" "$@"
)

# refused MESSAGE ARGUMENT...
refused() {
    run -2 capped "${@:2}"
    contains "$output" "$1"
}

# copies COUNT TEXT
copies() {
    awk -v count="$1" -v text="$2" 'BEGIN { while (count-- > 0) printf "%s", text }'
}

@test "a file that is too large is refused, even one with no end" {
    truncate -s 8G huge
    local file
    for file in huge /dev/zero; do
        refused "$file is larger than the limit of 8388608 bytes" show work "$file"
        refused "$file is larger than the limit of 16777216 bytes" fuzz work -x "$file"
        refused "$file is larger than the limit of 67108864 bytes" learn work -p . --attributes "$file"
    done
    for file in user.rules learned.rules; do
        ln -f huge "work/$file"
        refused "$file is larger than the limit of 268435456 bytes" rules work
        rm "work/$file"
    done
    ln -f huge work/api.json
    refused 'api.json is larger than the limit of 67108864 bytes' rules work
}

@test "a program past a limit is refused" {
    copies 200000 'load int = 1\n' >long
    refused 4096 show work long
    { printf 'load int[1] = ' && copies 1000000 '{'; } >braces
    refused braces:1: show work braces
    { printf 'load int' && copies 1000000 '*'; } >stars
    refused stars:1: show work stars
    { printf 'load int' && copies 1000000 '(*'; } >brackets
    refused brackets:1: show work brackets
    { printf 'load int' && copies 1000000 '[1]'; } >dimensions
    refused dimensions:1: show work dimensions
    { printf 'load int = 1; call tally_rows (' && copies 1000000 '<0>,'; } >arguments
    refused arguments:1: show work arguments
    { printf 'load char*[1000000] = {' && copies 1000000 'null,'; } >items
    refused 32768 show work items
    copies 4000 'load char*[30000] = {29999: null}\n' >sparse
    refused sparse: show work sparse
    copies 4000 'load int[4000000] = {3999999: 1}\n' >far
    refused far: show work far
    echo 'load char[4000000000] = {}' >object
    refused object:1: show work object
}

@test "a binary program that claims more than it holds is refused" {
    printf '\317FZ\1\377\377\377\377........' >claims
    refused 'the program is damaged' show work claims
    cp work/seeds/first-tally_parse padded
    truncate -s 2M padded
    refused 'the program is damaged' show work padded
}

@test "rules and words past a limit are refused" {
    { printf 'func tally_rows[$0]' && copies 1000000 '[&]'; } >work/user.rules
    refused user.rules:1: rules work
    : >work/user.rules
    { printf '"' && copies 1000000 'word' && echo '"'; } >long.dict
    refused 'long.dict:1:2: a word has 1,024 bytes at most' fuzz work -x long.dict
}

@test "many stale rules are each named by their line" {
    seq -f "func gone_%.0f[\$0] = \$non_null // fault: $(copies 150 x)" 30000 >work/learned.rules
    capped rules work >/dev/null 2>said
    grep -q 'learned.rules:30000:6: the library has no function gone_30000' said
}

@test "a model that is nested too deeply is refused" {
    cp work/api.json model
    copies 1000000 '[' >work/api.json
    refused 'maximum parsing depth' rules work
    jq '.types += [range(201) | {name: "struct s\(.)", kind: "struct", size: 4, align: 4,
        members: [{name: "a", offset: 0, type: (if . > 0 then "struct s\(. - 1)" else "int" end)}]}]' \
        model >work/api.json
    refused 'api.json is damaged at "struct s199"' rules work
}
