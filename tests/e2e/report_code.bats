#!/usr/bin/env bats
# What `report` shows of the library's code: the source of findings, and each function's edges.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir src
    printf 'int own_share(int total, int parts);\nint own_sign(int number);\n' >own.h
    sed 's/$/\r/' >src/own.c <<'END'
static int divide(int total, int parts)
{
    return total / parts; // </pre><script>
}

int own_share(int total, int parts)
{
    int share = divide(total, parts);
    return share + 1;
}

int own_sign(int number)
{
    if (number < 0)
        return -1;
    return number > 0 ? own_share(number, number) - 1 : 0;
}
END
    touch -d '1 hour ago' src/own.c
    build_library libown.so src/own.c -O0
    callfuzz build -o built -H own.h -l ./libown.so
    echo '<0> load int = 1; <1> load int = 0; call own_share ? (<0>, <1>)' >crash.txt
    callfuzz triage built crash.txt || true
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p work/out/a/queue
    cp -a "$BATS_FILE_TMPDIR"/built/{api.json,harness,lib,findings} work
    SOURCE=$BATS_FILE_TMPDIR/src/own.c
    cp -p "$SOURCE" original.c
}

teardown() {
    mv "$BATS_TEST_TMPDIR/original.c" "$SOURCE"
}

report() {
    callfuzz report work
    page=$(<work/report.html)
}

# edit_finding JQ_FILTER
edit_finding() {
    jq "$1" "$BATS_FILE_TMPDIR"/built/findings/*/finding.json | tee work/findings/*/finding.json
}

# enqueue NAME PROGRAM
enqueue() {
    echo "<0> load int = -1; <1> load int = 1; $2" >program
    callfuzz pack work program -o "work/out/a/queue/$1"
}

edges_of() {
    sed -n "s|.*<b>$1</b>.*<td>\([0-9]*\) edge.*|\1|p" work/report.html
}

@test "a finding shows the lines around each of the library's frames, as text" {
    report
    contains "$page" '<pre class=source><span><i>1</i>static int divide(int total, int parts)</span>'
    contains "$page" '<mark><i>3</i>    return total / parts; // &#60;/pre&#62;&#60;script&#62;</mark>'
    contains "$page" '<mark><i>8</i>    int share = divide(total, parts);</mark>'
    contains "$page" '<span><i>11</i></span></pre>'
    [ "$(grep -c '<details open>' work/report.html)" = 1 ]
    run -1 grep -E '<script|newer than the library' work/report.html
}

@test "a source that was edited is marked, and one that is short, missing or a pipe is passed over" {
    head -n 5 original.c >"$SOURCE"
    touch -d tomorrow "$SOURCE"
    report
    [ "$(grep -c 'class=source>.*newer than the library' work/report.html)" = 1 ]
    rm "$SOURCE"
    report
    [[ $page == *own.c:3* && $page != *class=source* ]]
    mkfifo "$SOURCE"
    report
    [[ $page == *own.c:3* && $page != *class=source* ]]
}

@test "only a file and a line that the library's debugging information names are read" {
    yes canary | head -n 20 >secret.c
    edit_finding ".stack[].file = \"$PWD/secret.c\""
    report
    [[ $page == *secret.c:3* && $page != *canary* ]]
    edit_finding '.stack[].line += 1'
    report
    [[ $page == *own.c:4* && $page != *class=source* ]]
}

@test "a function has the edges of its tracked calls, with those of what they call" {
    enqueue id:0 'call own_sign ? (<0>); call own_share (<1>, <1>)'
    report
    local negative share
    negative=$(edges_of own_sign)
    ((negative > 0 && $(edges_of own_share) == 0))
    enqueue id:1 'call own_sign ? (<0>); call own_share ? (<1>, <1>); call own_sign ? (<0>)'
    report
    share=$(edges_of own_share)
    ((share > 0 && $(edges_of own_sign) == negative))
    enqueue id:2 'call own_sign ? (<1>)'
    report
    (($(edges_of own_share) == share))
    [ "$(edges_of own_sign)" = "$(callfuzz status work --json | jq .edges.covered)" ]
}
