#!/usr/bin/env bats
# What users have stored. tests/fixtures/stored/campaign is a folder as release 0.1 left it, and
# every later release must open it. So never make it anew: add another beside it for a new format.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

STORED=$FIXTURES/stored
FINDING=findings/tally_parse-division-13ae18
QUEUED='out/default/queue/id:000008,src:000005+000003,time:3,execs:51,op:argument'

# `stored` has the fixture's files, and `built` has been through a build too.
setup_file() {
    export HERE=$BATS_FILE_TMPDIR
    cd "$HERE" || return
    cp "$STORED"/tally.[ch] .
    build_library libtally.so tally.c
    cp -r "$STORED/campaign" stored
    mv "stored/$FINDING"/repro.c{.txt,}
    grep -rlZ @HERE@ stored | xargs -0 sed -i "s|@HERE@|$HERE|g"
    cp -a stored built
    callfuzz build -o built -H tally.h -l ./libtally.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    export AFL_NO_AFFINITY=1 LC_ALL=C
    cp -a "$HERE/stored" work
    cp -a "$HERE"/built/{harness,mutator.so,gen,lib} work
}

checksums() {
    find "$@" -type f -exec cksum {} + | cut -d ' ' -f 1,2 | sort -u
}

# Any file that is written, moved or removed changes this.
snapshot() {
    find work -printf '%p %i %s %C@\n' | sort
}

# refuses FILE VERB...: each names the file, and none changes anything.
refuses() {
    local file=$1 before verb status words
    local -A arguments=(
        [build]="-o work -H $HERE/tally.h -l $HERE/libtally.so" [fuzz]='work -V 1'
        [drivers]="-o work -p . -H $HERE/tally.h -l $HERE/libtally.so $HERE/tally.c"
        [why]='work tally_new' [record]='work -- true' [cov]="work -l $HERE/libtally.so" [min]="work $STORED/forms.txt -o small"
        [run]="work $STORED/forms.txt" [show]="work $STORED/forms.txt"
        [export]="work $STORED/forms.txt" [pack]="work $STORED/forms.txt -o work/seeds/packed")
    before=$(snapshot)
    for verb in "${@:2}"; do
        read -ra words <<<"${arguments[$verb]:-work}"
        status=0
        "$CALLFUZZ" "$verb" "${words[@]}" >/dev/null 2>said || status=$?
        [[ "$status $(<said)" == "2 callfuzz: work/$file has format version 3, from a newer callfuzz;"* ]] ||
            { echo "$verb, with a newer $file, gave $status: $(<said)" && return 1; }
    done
    [[ $(snapshot) == "$before" ]]
}

# make_newer FILE
make_newer() {
    case $1 in
    *.json) sed -Ei 's/("version": ?)[12]/\13/' "$1" ;;
    *.rules) sed -i '1s/format 1/format 3/' "$1" ;;
    *.history | */.ledger | */callfuzz_rules) sed -i '1s/1$/3/' "$1" ;;
    */callfuzz_seeds) sed -i '1i callfuzz seed ledger 3' "$1" ;;
    */callfuzz_outcomes) sed -i '1i callfuzz outcomes 3' "$1" ;;
    *) printf '\3' | dd of="$1" bs=1 seek=3 conv=notrunc status=none ;;
    esac
}

# each_is_refused 'VERB...' FILE...
each_is_refused() {
    local file verbs
    read -ra verbs <<<"$1"
    for file in "${@:2}"; do
        cp "work/$file" original
        make_newer "work/$file"
        refuses "$file" "${verbs[@]}"
        cp original "work/$file"
    done
}

@test "every stored program prints as its stored text" {
    local program
    for program in work/{seeds/*,witnesses/*,faults/*,findings/*/program,out/default/queue/*}; do
        echo "// ${program#work/}"
        callfuzz show work "$program"
    done | diff - "$STORED/programs.txt"
    callfuzz pack work work/seeds-text/forms.txt -o packed
    callfuzz show work packed | diff - work/seeds-text/forms.txt
    callfuzz show work work/seeds/forms.bin | diff - work/seeds-text/forms.txt
    callfuzz show work "work/$FINDING/program.txt" | diff - <(callfuzz show work "work/$FINDING/program")
}

@test "no stored rule is dropped, and each keeps its witness" {
    run -0 --separate-stderr callfuzz rules work --json
    [[ -z $stderr ]]
    jq -r '.[] | select(.source != "user" and .source != "header") | .text' <<<"$output" | sort |
        diff - <(sed -n 's| //.*||; /^[a-z]/p' work/learned.rules | sort)
    diff <(jq -r '.[] | select(.source == "user") | .text' <<<"$output" | sort) - <<'END'
func tally_add[$2] = $len($1)
func tally_read[$0] = $non_null
type struct tally_options[mode] = $range(0, 2)
END
    local witness
    for witness in work/witnesses/*; do
        contains "$output" "${witness#work/}"
    done
}

@test "the stored finding is listed, and still reproduces" {
    run -1 --separate-stderr callfuzz triage work --json
    [[ $(jq -c 'map([.id, .verdict, .reproduced, .gone])' <<<"$output") == \
        "[[\"${FINDING#*/}\",\"bug\",true,false]]" ]]
    run -1 callfuzz run work "work/$FINDING/program"
    contains "$output" 'divided by zero'
}

@test "the stored attributes are taken in" {
    rm -r work
    # Only they can say what relay's arguments are for, as tally.c is not analysed.
    build_own 'int relay(int a, int b, int c, const int *p);' '#include "tally.h"
        int relay(int a, int b, int c, const int *p) {
            return b == c ? tally_add(tally_new(&(struct tally_options){0}), p, a) : 0; }' -I"$HERE" "$HERE/tally.c"
    jq -n '[{directory: env.PWD, file: "own.c", arguments: ["cc", "-I\(env.HERE)", "-c", "own.c"]}]' >compile_commands.json
    callfuzz learn work -p . --attributes "$STORED/campaign/attributes.json"
    callfuzz rules work --json | holds 'map(select(.source == "source").text) == ["func relay[$0] = $len($3)"]'
}

@test "fuzz rebuilds the stored folder and resumes it, with nothing lost or done again" {
    rm -r work/{harness,mutator.so,gen,lib}
    run -1 callfuzz fuzz work -V 60 --afl '-E 1'
    contains "$output" 'Took in 0 new programs'
    contains "$output" 'Resuming with a queue of 15.'
    contains "$output" "${FINDING#*/}"
    [[ $output != *Learned* && $output != *warning* && ! -e work/set-aside && ! -e work/seeds-rejected ]]
    local part
    for part in out/default/queue seeds witnesses faults dictionaries data; do
        [[ -z $(comm -23 <(checksums "$HERE/stored/$part") <(checksums "work/$part")) ]]
    done
    for part in user.rules learned.rules learned.history; do
        [[ -z $(comm -23 <(sort "$HERE/stored/$part") <(sort "work/$part")) ]]
    done
}

@test "the seed ledger and the log of outcomes are written with their versions" {
    rm work/out/default/callfuzz_outcomes
    run -1 callfuzz fuzz work -V 60 --afl '-E 200'
    [[ $(head -1 work/out/default/callfuzz_seeds) == 'callfuzz seed ledger 1' ]]
    [[ $(head -1 work/out/default/callfuzz_outcomes) == 'callfuzz outcomes 1' ]]
    # The ledger alone knows of a seed that has left the queue.
    rm work/out/default/queue/*forms.bin*
    run -1 callfuzz fuzz work -V 60 --afl '-E 1'
    contains "$output" 'Took in 0 new programs'
}

@test "a newer file in the folder itself stops every verb" {
    local verbs
    verbs=$(callfuzz --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]*\) .*/\1/p' | xargs)
    contains "$verbs" 'build learn'
    each_is_refused "$verbs" pilot.json
    each_is_refused 'build fuzz' api.json build.json attributes.json learned.{rules,history}
    cp "$STORED/drivers.json" work
    each_is_refused 'drivers fuzz' drivers.json
}

@test "a newer file in one of its folders stops every verb that works on those" {
    mkdir work/{earlier-apis,set-aside,seeds/mine,out/default/crashes}
    cp work/api.json work/earlier-apis/1.json
    tee work/{set-aside/1,seeds/mine/one,out/default/crashes/id:0} <work/seeds/forms.bin >/dev/null
    local files=(earlier-apis/1.json set-aside/1 seeds/{mine/one,pilot-tally_add-0}
        witnesses/seen-ea376e66a921454e 'faults/tally_parse,division,5f661943,unexplained'
        "$FINDING"/{finding.json,program} findings/.ledger
        out/default/{crashes/id:0,callfuzz_{rules,seeds,outcomes,witnesses/seen-ea376e66a921454e}})
    each_is_refused fuzz "${files[@]}"
    each_is_refused 'build learn record drivers fuzz status rules cov report triage min' "$QUEUED"
}

@test "a newer program is refused by name wherever it is given" {
    cp work/seeds/forms.bin newer
    make_newer newer
    local verb words
    for verb in show run export triage 'pack -o out' 'min -o out'; do
        read -ra words <<<"$verb"
        run -2 callfuzz "${words[@]}" work newer
        contains "$output" 'newer: the program has format version 3, from a newer callfuzz'
    done
    [[ ! -e out ]]
}

@test "learned.rules keeps its rules and its version when an editor encodes it anew" {
    local encode
    for encode in "sed 1s/^/$(printf '\357\273\277')/" 'iconv -t UTF-16'; do
        $encode "$HERE/stored/learned.rules" >work/learned.rules
        run -1 callfuzz fuzz work -V 60 --afl '-E 1'
        diff work/learned.history "$HERE/stored/learned.history"
        sed '1s/format 1/format 3/' "$HERE/stored/learned.rules" | $encode >work/learned.rules
        refuses learned.rules fuzz
    done
}
