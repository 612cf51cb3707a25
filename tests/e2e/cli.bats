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

@test "--version gives a number" {
    run -0 callfuzz --version
    [[ $output =~ ^callfuzz\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "every verb in the overview has help with an example" {
    verbs=$(callfuzz --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    contains "$verbs" build
    for verb in $verbs; do
        run -0 callfuzz "$verb" --help
        contains "$output" $'Example:\n'"  callfuzz $verb "
    done
}

@test "help lists a verb's own options and no others" {
    run -0 callfuzz build --nonsense -h
    contains "$output" "-H, --header HEADER"
    [[ $output != *--json* ]]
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
