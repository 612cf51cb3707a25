#!/usr/bin/env bash
# Prints the bash completion: complete.bash, and the tables that it needs from the program's --help.
#
#   completion.sh PROGRAM
set -euo pipefail

program=$1
# shellcheck source=help.bash
source "${0%/*}/help.bash"

# choices HELP: "source: a (default), b or c" gives "a,b,c".
choices() {
    sed -E 's/^[^:]*: //; s/ \([^)]*\)//g; s/,? or |, /,/g' <<<"$1"
}

# kind_of NAME VALUE HELP: what an option's value is completed with.
kind_of() {
    case $1:$2:$3 in
    *::*) echo flag ;;
    --pkg:*) echo package ;;
    *'default)'*) choices "$3" ;;
    *:DIR:* | *:FOLDER:*) echo folder ;;
    *:FILE* | *:HEADER:* | *:LIBRARY:*) echo file ;;
    *:COMPILER:*) echo command ;;
    *) echo other ;;
    esac
}

print_options() {
    local letter name value help kind
    help_options "$1" | while IFS='|' read -r letter name value help; do
        kind=$(kind_of "$name" "$value" "$help")
        printf ' %s' ${letter:+"$letter=$kind"} "$name=$kind"
    done
}

cat "${0%/*}/complete.bash"
printf '\n_callfuzz_verbs() {\n    echo %s\n}\n' "$(help_verbs | xargs)"
# shellcheck disable=SC2016 # It is the completion's own $1.
printf '\n_callfuzz_options() {\n    case $1 in\n'
for verb in $(help_verbs); do
    printf '    %s) echo%s ;;\n' "$verb" "$(print_options "$verb")"
done
printf '    esac\n}\n'
