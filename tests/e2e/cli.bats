#!/usr/bin/env bats
# The command line itself.

load common

# refused MESSAGE ARGUMENT...
refused() {
    local message=$1
    shift
    run -2 callfuzz "$@"
    contains "$output" "$message"
    [ "${#lines[@]}" = 1 ]
}

# on_terminal ARGUMENT...: both streams go to a terminal that has colour, unless $terminal names another.
on_terminal() {
    TERM=${terminal:-xterm} SHELL=$BASH script -qec "$(printf '%q ' "$CALLFUZZ" "$@")${redirect:-}" /dev/null
}

is_plain() {
    [[ ! $1 =~ $'\e'\[[0-9\;]*m ]]
}

all_verbs() {
    callfuzz --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# options_in TEXT: each long option that starts a line of a list.
options_in() {
    sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$1"
}

# completed WORD...: what Tab offers for the last word, or else the kind of path left to readline.
completed() {
    # shellcheck source=/dev/null
    source "${CALLFUZZ%/*}/callfuzz.bash"
    # shellcheck disable=SC2317 # The completion calls it.
    compopt() { COMPREPLY=("<$2>"); }
    COMP_WORDS=(callfuzz "$@") COMP_CWORD=$#
    _callfuzz
    echo "${COMPREPLY[*]}"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset NO_COLOR
}

@test "--version gives a number" {
    run -0 callfuzz --version
    [[ $output =~ ^callfuzz\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "every verb in the overview has help with an example" {
    verbs=$(all_verbs)
    contains "$verbs" build
    for verb in $verbs; do
        run -0 callfuzz "$verb" --help
        contains "$output" $'Example:\n'"  callfuzz $verb "
    done
}

@test "every verb accepts the command line of its example" {
    for verb in $(all_verbs); do
        read -ra example < <(callfuzz "$verb" --help | sed -n '$s/>.*//; $p')
        # None of the files is here, so it fails, but not for how it was called.
        run -2 "${example[@]}"
        [[ $output != *--help* ]]
    done
}

@test "help lists a verb's own options and no others" {
    run -0 callfuzz build --nonsense -h
    contains "$output" "-H, --header HEADER"
    [[ $output != *--json* ]]
}

@test "the descriptions of a verb's options start in one column" {
    for verb in $(all_verbs); do
        list=$(callfuzz "$verb" --help | grep -E '^ +(-., )?--')
        run -1 grep -vE '^.{25} [^ ]' <<<"$list"
    done
}

@test "a missing or unknown verb is an error" {
    refused "no verb is given"
    refused "no verb 'biuld'" biuld
    refused "a verb must come before -o" -o work build
}

@test "an unknown or misplaced option is an error" {
    refused "no option --heder; see 'callfuzz build --help'" build --heder=x.h
    refused "-V is not an option of build" build -V 5
    refused "-Iinclude is a compiler flag, so put it last, after --" build -Iinclude
    refused "unexpected argument 'work'" build work
}

@test "a missing or repeated value is an error" {
    refused "-H needs a value" build -H
    refused "-o needs a value" build -o -H x.h
    refused "--cc needs a value" build --cc=
    refused "--dir is given twice" build -oa --dir=b
    refused "name one with -o" build -H x.h
}

@test "output that cannot be written is an error" {
    version_to_full_disk() { callfuzz --version >/dev/full; }
    run -2 version_to_full_disk
    contains "$output" "cannot write to standard output"
}

@test "the man page has each verb with its own options and its example, and roff has no complaint" {
    run -0 --separate-stderr groff -man -ww -Tascii -P-cbou -rLL=200n "${CALLFUZZ%/*}/callfuzz.1"
    # shellcheck disable=SC2154 # `run` sets it.
    [ -z "$stderr" ]
    for verb in $(all_verbs); do
        help=$(callfuzz "$verb" --help)
        section=$(sed -n "/^   $verb\$/,/Example:/p" <<<"$output")
        contains "$(options_in "$section")" --help
        [ "$(options_in "$section")" = "$(options_in "$help")" ]
        contains "$output" "${help##*$'\n'}"
    done
}

@test "completion offers the verbs, and each one's own options" {
    [ "$(completed '')" = "$(all_verbs | xargs) --help --version" ]
    [ "$(completed re)" = "record report" ]
    for verb in $(all_verbs); do
        [ "$(completed "$verb" --)" = "$(options_in "$(callfuzz "$verb" --help)" | paste -sd " ")" ]
    done
    [ "$(completed status --json -)" = "--env --allow-read --no-sandbox --json -h --help" ]
}

@test "completion knows what an option's value is" {
    [ "$(completed fuzz --backend '')" = "auto afl native e9 qemu" ]
    [ "$(completed fuzz --backend = q)" = qemu ]
    [ "$(completed drivers --assertions =)" = "end ignore null" ]
    contains "$(completed build --pkg zli)" zlib
    contains "$(completed build --cc afl-clang-f)" afl-clang-fast
    [ "$(completed build -o '')" = "<dirnames>" ]
    [ "$(completed min work -o '')" = "<default>" ]
    [ "$(completed fuzz -V '')" = "" ]
    [ "$(completed record work -- make --)" = "<default>" ]
}

@test "an error has colour only on a terminal that has it, and not under NO_COLOR or --json" {
    run -2 on_terminal status nowhere
    contains "$output" $'\e[1;31mcallfuzz:\e[0m cannot open'
    NO_COLOR='' run -2 on_terminal status nowhere
    contains "$output" $'\e[1;31m'
    redirect='>out' run -2 on_terminal status nowhere
    contains "$output" $'\e[1;31m'

    NO_COLOR=1 run -2 on_terminal status nowhere
    [[ $output == "callfuzz: cannot open"* ]]
    terminal=dumb run -2 on_terminal status nowhere
    [[ $output == "callfuzz: cannot open"* ]]
    run -2 on_terminal status nowhere --json
    [[ $output == "callfuzz: cannot open"* ]]
    redirect='2>errors' run -2 on_terminal status nowhere
    [[ $(<errors) == "callfuzz: cannot open"* ]]
}

@test "warnings and verdicts have colour on a terminal, but not in a pipe or in JSON" {
    build_library libplanted.so "$FIXTURES"/planted/*.c
    run -0 on_terminal build -o work -H "$FIXTURES/planted/planted.h" -l ./libplanted.so \
        --only pl_picture_brightness --only pl_string_copy --only absent
    contains "$output" $'\e[33mcallfuzz: warning:\e[0m --only \'absent\' matches no function'

    programs=("$FIXTURES"/planted/programs/{bug-heap-read,misuse-1-null-string}.txt)
    run -1 on_terminal triage work "${programs[@]}"
    contains "$output" $'\e[1;31mbug\e[0m  '
    contains "$output" $'\e[33mhardening\e[0m  '

    redirect='| cat' run -0 on_terminal triage work "${programs[@]}"
    contains "$output" $'\nbug  '
    is_plain "$output"
    run -1 on_terminal triage work "${programs[@]}" --json
    contains "$output" '"verdict": "bug"'
    is_plain "$output"
}
