#!/usr/bin/env bash
# Prints the man page, with the verbs and options of the program's --help.
#
#   manual.sh PROGRAM
set -euo pipefail

program=$1
# shellcheck source=help.bash
source "${0%/*}/help.bash"

# Left alone, roff would typeset hyphens and quotes, and a pasted command would not work.
escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./'
}

print_head() {
    cat <<END
.TH CALLFUZZ 1 "" "$("$program" --version)" "User Commands"
.nh
.ad l
.SH NAME
callfuzz \- fuzz a C or C++ library from its header and its binary
.SH SYNOPSIS
.nf
$(help_section Usage | escape)
.fi
.SH DESCRIPTION
callfuzz finds bugs in a C or C++ library with no hand-written fuzz driver.
Under AFL++ it writes small programs of API calls, learns what each function demands of its caller,
and turns what still crashes into findings, each with a verdict and a reproducer in C.
All that belongs to one library is kept in a campaign folder,
.IR DIR .
.PP
The library runs in a sandbox: no network, no other programs, and no writes outside a scratch folder.
.SH VERBS
END
}

print_options() {
    local letter name value help
    help_options "$1" | escape | while IFS='|' read -r letter name value help; do
        printf '.TP\n\\fB%s\\fR%s\n%s\n' "${letter:+$letter, }$name" "${value:+ \\fI$value\\fR}" "$help"
    done
}

# print_verb VERB SUMMARY
print_verb() {
    printf '.SS %s\n' "$1"
    help_section Usage "$1" | escape
    printf '.PP\n'
    escape <<<"${2^}."
    print_options "$1"
    printf '.PP\nExample:\n.RS\n'
    help_section Example "$1" | escape
    printf '.RE\n'
}

print_tail() {
    cat <<END
.SH EXIT STATUS
$("$program" --help | sed -n 's/^Exit status: //p' | escape)
.SH ENVIRONMENT
.TP
.B NO_COLOR
If set and not empty, a terminal gets no colour.
.SH FILES
These are under the prefix that holds
.IR bin/callfuzz .
.TP
.I lib/callfuzz/
The harness, the mutators and the rest of what goes into a campaign folder.
.TP
.I share/doc/callfuzz/README.md
The start of the full manual.
.SH SEE ALSO
.BR afl\-fuzz (8)
END
}

print_head
help_section Verbs | while read -r verb summary; do
    print_verb "$verb" "$summary"
done
print_tail
