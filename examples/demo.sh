#!/usr/bin/env bash
# Fuzzes the example library from scratch, and succeeds when its planted bug is found.
#
#   demo.sh CALLFUZZ FOLDER
set -euo pipefail

if (($# != 2)); then
    echo "usage: $0 CALLFUZZ FOLDER" >&2
    exit 2
fi
callfuzz=$1 library=$2/libquery.so work=$2/work examples=$(dirname "$0")

step() {
    printf '\n$ %s\n' "$*"
    "$@"
}

mkdir -p "$2"
rm -rf "$work"
AFL_QUIET=1 step afl-clang-fast -g -O1 -fPIC -shared "$examples/query.c" -o "$library"
# Status 1 reports a bug, which is what the demo is for.
status=0
step "$callfuzz" fuzz -o "$work" -H "$examples/query.h" -l "$library" -V 30 || status=$?
if ((status != 1)); then
    echo "The planted bug was not found." >&2
    exit 1
fi
printf '\nThat is the planted bug: decode() in query.c reads past the end of its input.\n'
