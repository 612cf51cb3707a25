#!/usr/bin/env bats
# The verb `report`, and the reasons that it shares with `status`.
# shellcheck disable=SC2016 # The dollars are those of rules.

load common

SOURCE=$FIXTURES/planted

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libplanted.so "$SOURCE"/*.c
    callfuzz build -o built -H "$SOURCE/planted.h" -l ./libplanted.so --skip pl_stretch
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p work/witnesses
    cp -a "$BATS_FILE_TMPDIR"/built/{api.json,harness,lib} work
}

report() {
    run -0 callfuzz report work
    [ "$output" = "$(pwd -P)/work/report.html" ]
    page=$(<work/report.html)
}

section() {
    sed -n "/<section id=$1>/,/<\/section>/p" work/report.html
}

# finding ID [JQ FILTER]
finding() {
    mkdir -p "work/findings/$1"
    jq -n '{version: 1, verdict: "bug", kind: "null-access", function: "pl_sink_flush",
        functions: ["pl_sink_flush", "pl_sink_put"], reason: "A method is missing.", inputs: 3,
        reproduced: true, stack: [{function: "flush", file: "sink.c", line: 12, in_library: true},
        {module: "/lib/libc.so.6", offset: 255}]}'"| ${2:-.}" >"work/findings/$1/finding.json"
    echo "program of $1" >"work/findings/$1/program.txt"
    echo "reproducer of $1" >"work/findings/$1/repro.c"
}

# enqueue INSTANCE NAME PROGRAM
enqueue() {
    mkdir -p "work/out/$1/queue"
    echo "$3" >program
    callfuzz pack work program -o "work/out/$1/queue/$2"
}

# rows INSTANCE (SECONDS ENTRIES)...
rows() {
    mkdir -p "work/out/$1"
    printf '%s, 0, 1, 2, 3, 4, 0.50%%, 0, 0, 1, 9.00, 99, %s\n' "${@:2}" >>"work/out/$1/plot_data"
}

lines_drawn() {
    section coverage | sed -n 's/.*<path class=s[0-9] d="\([^"]*\)".*/\1/p'
}

@test "a campaign that was only built has a page that says what is missing" {
    report
    contains "$(section findings)" 'No triage has stored findings yet'
    contains "$(section coverage)" 'nothing to plot'
    contains "$(section functions | grep pl_version)" 'fuzzing has not started'
    [ "$(section functions | grep -c '^<tr><td><code><b>pl_')" = 73 ]
    [ "$(grep -o '<section id=[a-z]*' work/report.html | cut -d= -f2 | xargs)" = \
        'findings preconditions coverage lines functions' ]
    run -1 grep -E '<script|<link|<img|src=|url\(|@import|href=[^#]' work/report.html

    mkdir work/findings
    report
    contains "$(section findings)" 'The last triage found no bug'
}

@test "bugs come first, then hardening, what is gone, and folded misuse" {
    finding a '.verdict = "misuse"'
    finding b '.gone = true'
    finding c '.verdict = "hardening" | .reproduced = false | .reproduction = "it exited with 0"'
    finding d
    finding e '.verdict = "misuse" | .gone = true'
    rm work/findings/b/repro.c
    report
    [ "$(grep -oE 'finding-[a-e]|Show them' work/report.html | xargs)" = \
        'finding-d finding-c finding-b Show them finding-a finding-e' ]
    contains "$page" '<b>1</b> bug</a>'
    local bug=${page#*finding-d}
    bug=${bug%%</article>*}
    for part in '>bug<' null-access '<code>pl_sink_put</code>' 'A method is missing.' sink.c:12 \
        libc.so.6+0xff '<b>Yes</b>' '<pre>program of d' '<pre>reproducer of d' '3 faulting programs'; do
        contains "$bug" "$part"
    done
    contains "$page" '<b>No</b>: it exited with 0'
    contains "$page" 'Its repro.c is missing'
}

@test "a damaged finding is an error, and the old page stays" {
    finding a
    report
    echo '{' >work/findings/a/finding.json
    run -2 callfuzz report work
    contains "$output" 'findings/a/finding.json is damaged'
    [ "$(<work/report.html)" = "$page" ]
}

@test "preconditions are the rules in force that a fault taught" {
    callfuzz pack work "$SOURCE/programs/misuse-1-zero.txt" -o work/witnesses/fault-1
    cat >work/learned.rules <<'END'
func pl_round_down[$1] = $non_zero // fault: it divided by 0 [witnesses/fault-1]
func pl_month_days[$0] = $range(0, 11) // fault: overruled [witnesses/fault-1]
func pl_version[$0] = $non_null // fault: lost [witnesses/fault-2]
func pl_library_name[$ret] = $static // fault: observed [witnesses/seen-1]
END
    echo 'func pl_month_days[$0] = $range(1, 5)' >work/user.rules
    report
    run -0 section preconditions
    contains "$output" '2 rules'
    contains "$output" 'func pl_round_down[$1] = $non_zero</code><p class=note>it divided by 0'
    contains "$output" 'call pl_round_down ? (&#60;0&#62;, &#60;1&#62;)'
    contains "$output" 'witnesses/fault-2 is missing'
    [[ $output != *overruled* && $output != *observed* ]]
    contains "$(section functions | grep '<b>pl_library_name')" '$static'
}

@test "each instance has a line, and time goes on when a run is resumed" {
    mkdir -p work/out/a
    echo '# relative_time, cycles_done' >work/out/a/plot_data
    # Resumed after a kill, and then without the saved figures.
    rows a 10 100 80 200 70 300 75 350 5 400 15 500
    printf '999, 0, 1, 2, 3, 4, 0.50%%, 0, 0, 1, 9.00, 99, 7' >>work/out/a/plot_data
    rows b 20 250 nan 1 30 1e99 40 junk
    report
    [ "$(lines_drawn)" = 'M10.00 80.00H80.00V60.00H80.00V40.00H85.00V30.00H90.00V20.00H100.00V0.00
M20.00 50.00' ]
    contains "$page" '(seconds)'
    contains "$page" '</i>a: 500</li>'
    contains "$page" '</i>b: 250</li>'

    rows b 36000 260
    report
    contains "$page" 'dy=18>10</text>'
    contains "$page" '(hours)'
}

@test "the library's edges are plotted by when the programs of all instances were found" {
    # A resume has reversed the first two.
    enqueue a id:0,time:0,orig:id:1,time:10000 'call pl_sink_new_hashing ? ()'
    enqueue a id:1,time:0,orig:seed 'call pl_library_name ? ()'
    enqueue a id:2,sync:b,src:0 'call pl_cache_new ? ()'
    enqueue b id:0,time:4000 'call pl_cache_new ? ()'
    report
    [[ $(lines_drawn) =~ ^M0.00\ ([0-9]+)...H40.00V([0-9]+)...H100.00V([0-9]+) ]]
    ((BASH_REMATCH[1] > BASH_REMATCH[2] && BASH_REMATCH[2] > BASH_REMATCH[3]))
    contains "$page" "The queue: $(callfuzz status work --json | jq .edges.covered)<"
}

@test "afl-fuzz's own plot_data is understood" {
    cp "$BATS_FILE_TMPDIR/built/mutator.so" work
    mkdir work/seeds
    cp "$BATS_FILE_TMPDIR/built/seeds/first-pl_library_name" work/seeds
    echo 'func_include pl_library_name, pl_count_capitals' >work/user.rules
    bare_afl_fuzz work -V 1
    report
    contains "$page" "</i>default: $(awk '/^edges_found/ { print $3 }' work/out/default/fuzzer_stats)<"
}

# because FUNCTION REASON: in `status`, as JSON and as text, and in the page.
because() {
    contains "$(jq -r ".functions.why_not_reached.$1" status.json)" "$2"
    contains "$(awk -v name="$1" '/^  [^ ]/ { reason = $0 }
        /^    / && index($0 " ", " " name " ") { print reason; exit }' status.txt)" "$2"
    contains "$(section functions | grep "<b>$1<")" "$2"
}

@test "the page and status say why each function is not reached" {
    cat >work/user.rules <<'END'
func_exclude pl_scanner_n*
func pl_round_down[$1] = 0
func pl_tape_open[$0] = 9
func pl_tape_read[$0] = $non_null
func pl_string_copy[$0] = $ret_from(pl_string_copy)
func pl_string_copy[$0] = $non_null
END
    echo 'func_avoid pl_fill, pl_library_name // fault: it keeps faulting' >work/learned.rules
    echo 'func_avoid pl_checksum' >>work/user.rules
    enqueue a id:0 'call pl_library_name ? ()'
    enqueue a id:1 '<0> load pl_sink* = null; call pl_sink_flush ? (<0>)'
    report
    callfuzz status work --json >status.json
    callfuzz status work >status.txt
    because pl_scanner_new 'excluded by the rule'
    because pl_scanner_read 'no way to get a handle of type struct pl_scanner'
    because pl_string_copy 'its rules contradict each other'
    because pl_round_down 'never returned; in a trial, it faulted (division)'
    because pl_tape_read 'pl_tape_open failed first'
    because pl_fill 'keeps faulting, and is avoided'
    because pl_sink_flush 'its queued calls break a rule or pass a NULL handle'
    because pl_checksum 'no queued call of it returns yet'
    contains "$(section functions | grep pl_stretch)" '<b>Skipped</b>: left out by'
    contains "$(section functions | grep '<b>pl_library_name')" 'Reached</span>, but used less'
    holds '.functions | .avoided == ["pl_fill", "pl_library_name"]
        and (.why_not_reached | keys) == (.not_reached | sort)' status.json
    contains "$(<status.txt)" $'keep faulting:\n    pl_fill pl_library_name'
}

@test "hostile text stays text" {
    local attack='</pre><script>"&' shown='&#60;/pre&#62;&#60;script&#62;&#34;&#38;'
    local bytes=$'\e[2J\r\xff\xc0\xaf\xed\xa0\x80\xe2\x80\xae\xc2\x9b\xc3\xa9\xe2\x82'
    local escaped=$'\\x1b[2J\\x0d\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x80\\xae\\xc2\\x9b\xc3\xa9\\xe2\\x82'
    export ATTACK=$attack$'\e'
    finding '"><script>' '(.kind, .function, .functions[], .reason, .symptom, .rule, .reproduction,
        (.stack[0] | .function, .file)) = env.ATTACK | .stack[1].module = "<script>"'
    printf '%s\0%s' "$attack" "$bytes" | tee work/findings/*/{repro.c,program.txt} >/dev/null
    echo '<0> load char[] = "</pre><script>"; call pl_library_name ? ()' >work/witnesses/fault-1
    echo "func pl_version[\$0] = \$non_null // fault: $attack"$'\xff [witnesses/fault-1]' >work/learned.rules
    echo 'func pl_to_upper[$0] = "</code><script>"' >work/user.rules
    jq '.skipped[0].reason = env.ATTACK' "$BATS_FILE_TMPDIR/built/api.json" >work/api.json
    rows $'<script>\xff' 1 1
    mv work '<script>'
    callfuzz report '<script>'
    mv '<script>' work

    iconv -f UTF-8 -t UTF-8 work/report.html >/dev/null
    [ "$(LC_ALL=C tr -d '\n -~\303\251' <work/report.html | wc -c)" = 0 ]
    run -1 grep '<script' work/report.html
    report
    contains "$page" "<pre>$shown\\x00$escaped</pre>"
    contains "$page" "<b>Skipped</b>: $shown\\x1b"
    contains "$page" "title=\"$shown\\xff\""
    contains "$page" 'id="finding-&#34;&#62;&#60;script&#62;"'
    contains "$(callfuzz status work)" "pl_stretch: $attack\\x1b"
}

@test "a long reproducer is cut, and the page says so" {
    finding a
    head -c 1000000 /dev/zero | tr '\0' x >work/findings/a/repro.c
    report
    contains "$page" 'Only the first 64 KiB are shown'
    ((${#page} < 200000))
}
