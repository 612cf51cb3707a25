#!/usr/bin/env bash
# How processor time and peak memory grow, from 2,000 functions to 20,000 and from 2,000 rules to
# 200,000. Quick figures are medians of three rounds. The libraries stay in WORK/scale.
#
#   scale.sh WORK [functions | rules | fuzz | learn]...
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule, and jq's variables.
set -euo pipefail

ROOT=$(dirname "$(realpath "$0")")/..
readonly ROOT CALLFUZZ=${CALLFUZZ:-$ROOT/build/callfuzz}
readonly SIZES=(2000 20000) RULE_COUNTS=(2000 20000 200000)

# for_each FIRST LAST: prints its input for each number, which replaces @. ^ is half the number.
for_each() {
    awk -v first="$1" -v last="$2" '{ text = text $0 "\n" } END {
        for (i = first; i <= last; i++) {
            copy = text; gsub(/@/, i, copy); gsub(/\^/, int(i / 2), copy); printf "%s", copy
        }
    }'
}

# Every ten functions have their own handle, struct, enum, callback and macros. Each handle can be
# made from another, and all share a context.
write_source() {
    cat <<'END'
#include <stdlib.h>
#include <string.h>
struct big_context;
struct big_item0;
struct big_context { int level; };
struct big_item0 { int mode; };
struct big_context *big_context_new(void) { return calloc(1, sizeof(struct big_context)); }
void big_context_free(struct big_context *context) { free(context); }
int big_divide(int a, int b) { return 100 / (a - b); }
END
    for_each 1 $(($1 / 10)) <<'END'
struct big_item@;
struct big_item@ { int mode; char name[16]; };
typedef struct big_options@ { const char *name; unsigned long size; int flags; } big_options@;
enum big_mode@ { BIG_MODE@_PLAIN, BIG_MODE@_FAST };
#define BIG_ITEM@_FLAG_READ 1
#define BIG_ITEM@_FLAG_WRITE 2
#define BIG_ITEM@_NAME "item@"
#define big_item@_clear(item) big_item@_set(item, BIG_MODE@_PLAIN, 0)
struct big_item@ *big_item@_new(struct big_context *context, const big_options@ *options) { return context->level + options->flags < 0 ? 0 : calloc(1, sizeof(struct big_item@)); }
struct big_item@ *big_item@_from(const struct big_item^ *parent) { return parent->mode ? 0 : calloc(1, sizeof(struct big_item@)); }
int big_item@_open(struct big_item@ **item, const char *path) { return !(*item = path ? calloc(1, sizeof **item) : 0); }
void big_item@_free(struct big_item@ *item) { free(item); }
int big_item@_set(struct big_item@ *item, enum big_mode@ mode, int flags) { return item->mode = mode | flags; }
int big_item@_put(struct big_item@ *item, const void *data, size_t size) { return !memcpy(item->name, data, size < 16 ? size : 16); }
int big_item@_digest(struct big_item@ *item, char *out) { return !memcpy(out, item->name, 16); }
size_t big_item@_size(struct big_item@ *item) { return item ? sizeof item->name : 0; }
int big_item@_each(struct big_item@ *item, int (*visit)(struct big_item@ *, void *), void *user) { return visit(item, user); }
struct big_context *big_item@_context(struct big_item@ *item) { return item->mode ? 0 : big_context_new(); }
END
}

# make_library SIZE
make_library() {
    [[ -e libbig$1.so ]] && return
    write_source "$1" >"big$1.c"
    sed '/^struct [a-z0-9_]* {/d; s/) { .*/);/' "big$1.c" >"big$1.h"
    AFL_QUIET=1 afl-clang-fast -O0 -fPIC -shared "big$1.c" -o "libbig$1.so"
}

# measure FILE VERB [ARGUMENT]...: appends the processor time and the peak memory.
measure() {
    /usr/bin/time -q -a -o "$1" -f '[%U, %S, %M]' "$CALLFUZZ" "${@:2}" >output 2>log || (($? == 1)) ||
        { cat log >&2 && return 2; }
}

# The time may run out before every fault of so many functions is examined, which is status 2.
if_unexamined() {
    measure "$@" 2>/dev/null || grep -q 'faults unexamined' log || { cat log >&2 && return 2; }
}

thrice() {
    measure "$@" && measure "$@" && measure "$@"
}

# Each column is a file, of one array for each round.
print_row() {
    local name=$1 figure=$2 file
    shift 2
    for file; do jq -s "map($figure) | sort | .[length / 2 | floor]" "$file"; done |
        jq -rs --arg name "$name" '[$name, (.[], .[-1] / ([.[-2], 0.01] | max) | . * 100 | round / 100)]
            | "| \(join(" | ")) |"'
}

print_rows() {
    print_row "$1, s" '.[0] + .[1]' "${@:2}"
    print_row "$1, MiB" '.[2] / 1024 | round' "${@:2}"
}

# by_size NAME HOW VERB [ARGUMENT]...: % stands for the number of functions.
by_size() {
    local name=$1 how=$2 size
    shift 2
    for size in "${SIZES[@]}"; do
        : >"times$size"
        "$how" "times$size" "${@//%/$size}"
    done
    print_rows "$name" "${SIZES[@]/#/times}"
}

afresh() {
    rm -rf "$4"
    measure "$@"
}

# print_heading COLUMN...
print_heading() {
    printf '\n|'
    printf ' %s |' '' "$@" Ratio
    printf '\n|---|'
    printf -- '--:|%.0s' "$@" Ratio
    echo
}

time_steps() {
    local size
    rm -f product.a
    find "$ROOT"/build/obj/{base,protocol,api,prog,dict,runner,learn,afl-mutator} -name '*.o' -exec ar qcs product.a {} +
    cc -std=c11 -D_GNU_SOURCE -O2 -I"$ROOT" "$ROOT/bench/steps.c" product.a -ljansson -lm -o steps
    for size in "${SIZES[@]}"; do
        for _ in 1 2 3; do
            ./steps "work$size"
            rm "work$size"/learned.*
        done >"times$size"
    done
    print_row 'One mutation, µs' .mutation "${SIZES[@]/#/times}"
    print_row 'Taking in one learned rule, µs' .lesson "${SIZES[@]/#/times}"
    print_row 'Saving all the learned rules, ms' '.save / 1000' "${SIZES[@]/#/times}"
}

part_functions() {
    print_heading '2,000 functions' 20,000
    by_size '`build`' afresh build -o work% -H big%.h -l ./libbig%.so
    by_size '`rules --json`' thrice rules work% --json
    local verb
    for verb in run show export; do
        by_size "\`$verb\`" thrice "$verb" work% work%/seeds/first-big_item1_new
    done
    time_steps
}

# build_for NAME: a new campaign of each size.
build_for() {
    local size
    for size in "${SIZES[@]}"; do
        afresh /dev/null build -o "$1$size" -H "big$size.h" -l "./libbig$size.so"
    done
}

part_fuzz() {
    build_for fuzzed
    print_heading '2,000 functions' 20,000
    by_size '`fuzz -V 30`' if_unexamined fuzz fuzzed% -V 30 -s 1
    by_size '`status`' thrice status fuzzed%
    by_size '`report`' thrice report fuzzed%
}

part_learn() {
    build_for learned
    print_heading '2,000 functions' 20,000
    by_size '`learn`' measure learn learned% -s 1
    printf '%s\n' '<0> load int = 7' '<1> call big_divide ? (<0>, <0>)' >fault.txt
    by_size '`triage` of one bug' measure triage learned% fault.txt
}

# by_count NAME FILE: its input is a pattern of lines for for_each. The library has 20,000 functions.
by_count() {
    local pattern count
    pattern=$(cat)
    for count in "${RULE_COUNTS[@]}"; do
        for_each 1 $((count / $(wc -l <<<"$pattern"))) <<<"$pattern" |
            awk '{ while (match($0, /<[0-9]+>/)) sub(/<[0-9]+>/, substr($0, RSTART + 1, RLENGTH - 2) % 2000 + 1) } 1' \
                >"ruled/$2"
        : >"times$count"
        thrice "times$count" rules ruled
    done
    rm "ruled/$2"
    print_rows "$1" "${RULE_COUNTS[@]/#/times}"
}

# In these patterns, <N> is the number of some group of ten functions.
part_rules() {
    afresh /dev/null build -o ruled -H big20000.h -l ./libbig20000.so
    print_heading '2,000 rules' 20,000 200,000
    by_count 'Spread over all functions' learned.rules <<'END'
func big_item<@>_set[flags] = $range(BIG_ITEM<@>_FLAG_READ, 1@) // fault: it read past the end [witnesses/fault-@]
func big_item<@>_digest[$1] = $arr_len(@) // fault: it wrote past the end
type big_options<@>[flags] = $range(0, @)
ctx big_item<@>_put[*] <- big_item<^>_size ?
END
    by_count 'On one function and one type' user.rules <<'END'
func big_item1_put[size] = $range(0, @)
func big_item1_put[data] = $arr_len(@)
type big_options1[size] = $range(0, @)
ctx big_item1_put[*] <- big_item<@>_size ?
END
    by_count 'Lists and aliases' user.rules <<'END'
func_avoid big_item<@>_put
func_key big_item<@>_s*
alias name@ <- big_item<@>_set(flags)
assert big_item<@>_set != @
END
    by_count 'About functions that are gone' learned.rules <<'END'
func big_gone@[$0] = $non_null
func_avoid big_gone@
END
}

(($# >= 1)) || { echo "usage: $0 WORK [functions | rules | fuzz | learn]..." >&2 && exit 2; }
mkdir -p "$1/scale" && cd "$1/scale"
shift
(($#)) || set -- functions rules fuzz learn
for size in "${SIZES[@]}"; do make_library "$size"; done
for part; do "part_$part"; done
