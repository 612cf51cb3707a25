#!/usr/bin/env bats
# What a pull request's job uses: a cached campaign, --changed, --known, --sarif and --json.
# shellcheck disable=SC2016 # The dollars are those of jq.

load common

commit() {
    git -C "$1" add -A && git -C "$1" -c user.name=test -c user.email=test@example.com commit -qm change
}

# The tree has one known bug, in query_parse. The cache is the campaign without its builds.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -r "$FIXTURES/notes" tree
    cp "$ROOT"/examples/query.h tree/include
    cp "$ROOT"/examples/query.c 'tree/src/query ä.c'
    git init -q tree && commit tree
    AFL_BENCH_UNTIL_CRASH=1 callfuzz fuzz -o work --project tree -V 19 -s 1 || (($? == 1))
    callfuzz triage work --json | jq -r '.[] | select(.verdict == "bug") | .id' >known
    grep -q ^decode- known
}

setup() {
    FIRST=$BATS_FILE_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
}

@test "known findings do not fail, however their file is saved" {
    local id file
    id=$(paste -sd '\n' "$FIRST/known")
    printf '# Accepted.\n\n%s # for now\nother-id\n' "$id" >plain
    printf '\xef\xbb\xbf  %s\xc2\xa0\r\n' "$id" >marked
    sed 's/$/\r/' plain | iconv -t UTF-16 >wide
    printf 'other-id\xe2\x80\x8b\n' | cat - marked >joined
    for file in plain marked wide joined; do
        run -0 callfuzz triage "$FIRST/work" --known $file
        contains "$output" '(known)'
        contains "$output" 'Findings: 0 bugs'
    done
    run -0 callfuzz triage "$FIRST/work" --known <(cat plain)
    callfuzz triage "$FIRST/work" --known plain --json | holds 'all(.known == (.verdict == "bug"))'
    echo "# $id" | head -n 1 >none
    run -1 callfuzz triage "$FIRST/work" --known none
    printf '\nbug  %s\n' "$id" >pasted
    run -2 callfuzz fuzz "$FIRST/work" --known pasted
    contains "$output" "pasted:2: 'bug  "
    run -2 callfuzz fuzz "$FIRST/work" --known missing
    contains "$output" missing
}

@test "SARIF has what code scanning asks for, with paths from the project" {
    callfuzz triage "$FIRST/work" --known "$FIRST/known" --sarif out.sarif
    holds --arg id "$(grep ^decode- "$FIRST/known")" '.version == "2.1.0" and (.runs[0] |
        (.results | map(.ruleId) | unique) == (.tool.driver.rules | map(.id) | sort)
        and (.tool.driver.rules | all(.shortDescription.text and .fullDescription.text and .help.text))
        and (.results | any(.level == "error" and .suppressions == [{kind: "external"}]
            and .partialFingerprints.primaryLocationLineHash == $id
            and (.locations[0].physicalLocation | .artifactLocation.uri == "src/query%20%C3%A4.c"
                and .region.startLine > 60 and .region.endColumn == 1))))' out.sarif
    run -2 callfuzz triage "$FIRST/work" --sarif .
    contains "$output" 'is a folder'
}

@test "a cached campaign finds a commit's bug in another place, and passes without it" {
    mkdir -p elsewhere/cache
    git clone -q "$FIRST/tree" elsewhere/clone
    rsync -a --exclude /project "$FIRST/work/" elsewhere/cache/fuzz
    cd elsewhere/clone
    local options=(-o ../cache/fuzz --project . --known "$FIRST/known" -s 1)
    run -0 callfuzz fuzz "${options[@]}" --changed HEAD -V 1
    contains "$output" 'No function of the library has changed'
    contains "$output" 'Resuming with a queue of'
    [[ $output != *Recording* ]]

    sed -i 's/length > LONGEST_TITLE/length > LONGEST_TITLE + 1/' src/notes.c
    commit .
    run -1 --separate-stderr callfuzz fuzz "${options[@]}" --changed HEAD~ -V 5 --json
    # shellcheck disable=SC2154 # run sets it.
    contains "$stderr" 'Aiming at 1 function changed since HEAD~: weigh_title.'
    [[ $stderr =~ ([0-9]+)\ of\ ([0-9]+)\ programs\ replayed\ reach ]]
    ((BASH_REMATCH[1] > 0 && BASH_REMATCH[1] < BASH_REMATCH[2] / 2))
    holds '.findings | map(select(.verdict == "bug" and (.known | not)) | .function) == ["notes_add"]' <<<"$output"
    run -2 callfuzz fuzz "${options[@]}" --changed no-such-branch -V 1
    contains "$output" "since 'no-such-branch'"
}

@test "--changed and --json serve a library that the user has built, if it has lines" {
    git clone -q "$FIRST/tree" tree && cd tree
    sed -i 's/book->count : 0/book->count + 0 : 0/' src/notes.c
    echo 'int fresh(void) { return 1; }' >src/fresh.c
    build_library libnotes.so src/notes.c src/fresh.c
    callfuzz fuzz -o work -H include/notes.h -l ./libnotes.so --changed HEAD -V 1 --json 2>log |
        holds '.functions.total == 5 and .findings == [] and .queue > 0'
    grep -q 'changed since HEAD: notes_count, fresh\.' log
    strip --strip-debug libnotes.so
    run -2 callfuzz fuzz work --changed HEAD -V 1
    contains "$output" 'with -g'
}
