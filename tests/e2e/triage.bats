# Triage, on a library with planted bugs and with every kind of misuse.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule, and jq's variables.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libplanted.so "$FIXTURES"/planted/*.c
    callfuzz build -o all -H "$FIXTURES/planted/planted.h" -l ./libplanted.so
    callfuzz triage all "$FIXTURES/planted/programs" --json >all.json || (($? == 1))
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    programs=$FIXTURES/planted/programs all=$BATS_FILE_TMPDIR/all
}

build() {
    build_library libplanted.so "$FIXTURES"/planted/*.c
    callfuzz build -o work -H "$FIXTURES/planted/planted.h" -l ./libplanted.so
}

# save_crash PROGRAM...: as afl-fuzz would.
save_crash() {
    local name
    # The pilot meets some of the bugs by itself.
    [[ -e work/pilot.json ]] || { callfuzz learn work && rm -r work/faults; }
    mkdir -p work/out/default/crashes
    for name; do
        callfuzz pack work "$programs/$name.txt" -o "work/out/default/crashes/id:$name"
    done
}

@test "every planted bug is a bug that its C file reproduces, and no misuse is one" {
    local program
    for program in "$programs"/bug-*; do
        run -1 --separate-stderr callfuzz triage "$all" "$program" --json
        holds 'length == 1 and .[0].verdict == "bug" and .[0].reproduced' <<<"$output"
    done
    for program in "$programs"/misuse-*; do
        run -0 --separate-stderr callfuzz triage "$all" "$program" --json
        holds 'length == 1 and .[0].verdict != "bug"' <<<"$output"
    done
}

@test "a call in the wrong mode is no bug, though the program fixes the mode" {
    cat >fixed.txt <<'END'
<0> load pl_mode = const PL_WRITE
<1> call pl_tape_open (<0>)
<2> assert non_null(<1>)
<3> call pl_tape_read ? (<1>)
END
    build
    callfuzz triage work fixed.txt --json | holds 'length == 1 and .[0].verdict != "bug"'
}

@test "NULL and values out of the domain are hardening, and wrong lengths misuse" {
    callfuzz triage "$all" "$programs"/misuse-1-* --json | holds 'map(.verdict) | unique == ["hardening"]'
    callfuzz triage "$all" "$programs"/misuse-[2459]-* --json | holds 'map(.verdict) | unique == ["misuse"]'
}

@test "two routes to one cause are one finding, and it says that data alone does it" {
    holds 'map(select(.functions | index("pl_count_words"))) | length == 1 and .[0].by_data
        and (.[0].functions | sort == ["pl_count_fields", "pl_count_words"])' "$BATS_FILE_TMPDIR/all.json"
    holds 'map(select(.verdict == "bug")) | length == 15' "$BATS_FILE_TMPDIR/all.json"
}

@test "a finding has its program, a report with names and lines, and a reproducer" {
    local folder
    folder=$(dirname "$(jq -r '.[] | select(.function == "pl_record_sum").reproducer' "$BATS_FILE_TMPDIR/all.json")")
    run -1 callfuzz run "$all" "$folder/program.txt"
    contains "$(<"$folder/report.md")" 'Verdict: bug.'
    grep -Eq '#0 [a-z_]+ formats\.c:[0-9]+' "$folder/report.md"
    contains "$(<"$folder/report.md")" 'pl_record_sum('
}

@test "a true length is one, also when it is written as a number" {
    build_library libquery.so "$ROOT/examples/query.c"
    callfuzz build -o work -H "$ROOT/examples/query.h" -l ./libquery.so
    echo '<0> load char[3] = "a=%"; <1> load char* = &<0>; <2> load size_t = 3; call query_parse (<1>, <2>)' >a.txt
    run -1 --separate-stderr callfuzz triage work a.txt --json
    holds '.[0].verdict == "bug"' <<<"$output"
}

@test "a second triage handles only what is new, ids last, and a fix is noticed" {
    build
    save_crash bug-past-length bug-call-order
    run -1 callfuzz triage work
    contains "$output" 'Findings: 2 bugs'
    contains "$output" 'Triaged 2 new'
    local id
    for id in work/findings/*; do
        [[ -d $all/findings/${id##*/} ]]
    done

    save_crash bug-assertion
    run -1 callfuzz triage work
    contains "$output" 'Findings: 3 bugs'
    contains "$output" 'Triaged 1 new'

    build_library libplanted.so "$FIXTURES"/planted/*.c -DFIXED
    run -0 callfuzz triage work
    (($(grep -c '^gone ' <<<"$output") == 3))
    callfuzz triage work --json | holds '. == []'
    ls work/findings/*/repro.c work/out/default/crashes/id:bug-assertion

    build_library libplanted.so "$FIXTURES"/planted/*.c
    run -1 callfuzz triage work
    contains "$output" 'Findings: 3 bugs'
}

@test "a rule of the user's changes a verdict, and a broken assert rule is a bug" {
    build
    save_crash bug-call-order
    run -1 callfuzz triage work
    echo 'ctx pl_queue_push[$0] <- ! pl_queue_clear' >work/user.rules
    callfuzz triage work --json | holds 'map(.verdict) == ["misuse"]'

    printf '%s\n' 'assert pl_queue_clear == 12345' 'func_target pl_queue_clear' >work/user.rules
    run -1 callfuzz fuzz work -V 3
    callfuzz triage work --json |
        holds 'any(.verdict == "bug" and .kind == "broken-assert" and .function == "pl_queue_clear")'
}

@test "fuzzing calls nothing a bug but what was planted" {
    build
    run -1 callfuzz fuzz work -s 1 -V 8
    local planted
    planted=$(grep -v '^#' "$FIXTURES/planted/bugs.txt" | jq -Rs 'split("\n") | map(split(" ")[1:]) | add')
    callfuzz triage work --json |
        holds --argjson planted "$planted" 'map(select(.verdict == "bug").functions[]) - $planted == []'
}

@test "a misuse teaches the campaign a rule" {
    build
    CALLFUZZ_NO_RULES=1 callfuzz learn work
    run ! grep 'pl_make_id.*arr_len' work/learned.rules
    callfuzz triage work "$programs/misuse-2-fixed-size.txt"
    grep -q 'pl_make_id.*arr_len(16)' work/learned.rules
}

@test "an ASan build's report is used" {
    AFL_USE_ASAN=1 build
    run -1 --separate-stderr callfuzz triage work "$programs"/bug-{heap-read,past-length}.txt --json
    holds 'map(.kind) | sort == ["buffer-overrun", "heap-overflow"]' <<<"$output"
    holds 'all(.verdict == "bug" and .reproduced)' <<<"$output"
}

@test "min keeps the fault and the form, and drops what is not needed" {
    {
        printf '<10> call pl_node_new ()\n<11> call pl_squares_init ()\n'
        sed 's/"ab/"a long and needless start, ab/' "$programs/bug-past-terminator.txt"
    } >long.txt
    callfuzz min "$all" long.txt -o short.txt
    [[ $(head -1 short.txt) == '<0> load char[] = "\\"' ]]
    (($(wc -l <short.txt) == 3))
    callfuzz pack "$all" long.txt -o long
    callfuzz min "$all" long -o short
    [[ $(callfuzz show "$all" short) == "$(<short.txt)" ]]
    run ! cmp -s short short.txt
}

@test "a program that does not fault is no finding, and one that does not parse is an error" {
    echo '<0> call pl_node_new ()' >fine.txt
    run -0 callfuzz triage "$all" fine.txt
    contains "$output" 'fine.txt does not fault'
    echo '<0> call pl_node_nwe ()' >typo.txt
    run -2 callfuzz triage "$all" typo.txt
    contains "$output" 'typo.txt:1:'
}

@test "an item that is taken out twice or given to a second holder is no bug, and a held one is" {
    local holders=$FIXTURES/holders
    build_library libholders.so "$holders/holders.c"
    callfuzz build -o work -H "$holders/holders.h" -l ./libholders.so
    # With `$any`, no rule tells triage that box_put keeps its argument.
    printf '%s\n' 'func box_detach[$1] = $part_of($0)' 'func box_put[$1] = $any' >work/user.rules
    callfuzz triage work "$holders/misuse-twice.txt" --json | holds 'length == 1 and .[0].verdict != "bug"'
    judge holders misuse-second-holder misuse 'has another holder'
    run -1 callfuzz triage work "$holders/bug-nested.txt"
}

@test "misuse that the rules allow is still no bug" {
    build_library liblax.so "$FIXTURES/lax/lax.c"
    callfuzz build -o work -H "$FIXTURES/lax/lax.h" -l ./liblax.so
    cp "$FIXTURES/lax/lax.rules" work/user.rules
    judge lax misuse-alias misuse 'must be a row'
    judge lax misuse-unterminated misuse 'how small'
    judge lax misuse-foreign-free hardening '(flags)'
    judge lax misuse-empty-table hardening '(open)'
    judge lax misuse-half-made hardening '(mode)'
    judge lax null-element hardening 'NULL'
}

# judge FIXTURE PROGRAM VERDICT REASON: in a folder without findings, since programs may share one.
judge() {
    rm -rf work/findings
    callfuzz triage work "$FIXTURES/$1/$2.txt" --json | tee /dev/stderr |
        holds --arg verdict "$3" --arg why "$4" '.[0] | .verdict == $verdict and (.reason | contains($why))'
}

build_pens() {
    build_library libpens.so "$FIXTURES/pens/pens.c"
    callfuzz build -o work -H "$FIXTURES/pens/pens.h" -l ./libpens.so
}

@test "misuse of the caller's structs, of error codes and of fixed sizes is no bug" {
    build_pens
    cp "$FIXTURES/pens/pens.rules" work/user.rules
    judge pens after-delete unconfirmed 'after pen_delete'
    judge pens handed-twice misuse 'has another holder'
    judge pens forged misuse 'set is_open by hand'
    judge pens hidden-tail hardening '(depth)'
    judge pens named-error unconfirmed 'after pen_reserve has failed'
    judge pens positive-error unconfirmed 'may mean that it failed'
    judge pens fixed-size unconfirmed 'only experiments say'
    judge pens precondition hardening 'pen_open asserts'
    judge pens bug-invariant bug 'other states'
}

@test "a nested release, a named success and a fixed size are learned the right way round" {
    build_pens
    # A step has a time limit, so on a busy machine one pilot may not get a call to work.
    for seed in 1 2 3; do
        callfuzz learn work -s "$seed"
    done
    callfuzz triage work "$FIXTURES/pens/fixed-size.txt"
    cat work/learned.rules
    local rules=('pen_delete[$0] = $release' 'nib_start[$ret] = $success(== 0)' 'seal_write[$1] = $arr_len(12)') rule
    for rule in "${rules[@]}"; do
        grep -qF "func $rule" work/learned.rules
    done
}
