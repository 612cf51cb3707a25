# Reads the --help of the program that $program names, which prints its own tables of verbs and
# options. What is generated from that cannot drift from them.
# shellcheck shell=bash disable=SC2154 # The script that sources this sets $program.

# help_section TITLE [VERB]: the lines under a heading, without their indent.
help_section() {
    "$program" "${@:2}" --help | sed -n "/^$1:\$/,/^\$/s/^  //p"
}

help_verbs() {
    help_section Verbs | cut -d ' ' -f 1
}

# help_options VERB: a line for each, as "-o|--dir|DIR|what it does". A part may be empty.
help_options() {
    help_section Options "$1" | sed -E 's/^((-.),|   ) (--[a-z-]+) ([^ ]*) +/\2|\3|\4|/'
}
