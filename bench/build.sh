#!/usr/bin/env bash
# How the time and the memory of `build` grow with the header, from 300 functions to 3,000. Every
# ten have their own struct, enum, callback and macros. The figures are medians of three rounds.
#
#   build.sh WORK
set -euo pipefail

readonly CALLFUZZ=${CALLFUZZ:-$(dirname "$(realpath "$0")")/../build/callfuzz}

# Prints a header, or with `{ return 0; }` for an ending, its source.
write_library() {
    local count=$1 ending=$2 i
    for ((i = 0; i < count / 10; i++)); do
        cat <<END
struct item$i;
struct options$i { const char *name; unsigned long size; int flags; };
enum mode$i { MODE${i}_A, MODE${i}_B };
#define ITEM${i}_FLAG $i
#define item${i}_clear(item) item${i}_set(item, MODE${i}_A)
struct item$i *item${i}_new(const struct options$i *options)$ending
struct item$i *item${i}_copy(const struct item$i *item)$ending
int item${i}_open(struct item$i **item, const char *path)$ending
int item${i}_free(struct item$i *item)$ending
int item${i}_set(struct item$i *item, enum mode$i mode)$ending
int item${i}_put(struct item$i *item, const void *data, unsigned long size)$ending
int item${i}_get(struct item$i *item, char *out, unsigned long *size)$ending
int item${i}_each(struct item$i *item, int (*visit)(struct item$i *, void *), void *user)$ending
int item${i}_join(struct item$i *item, struct item$i *other)$ending
double item${i}_scale(struct item$i *item, double factor)$ending
END
    done
}

(($# == 1)) || { echo "usage: $0 WORK" >&2 && exit 2; }
mkdir -p "$1/build" && cd "$1/build"
for count in 300 3000; do
    write_library "$count" ';' >"items$count.h"
    write_library "$count" ' { return 0; }' | AFL_QUIET=1 afl-clang-fast -O0 -fPIC -shared -xc - -o "libitems$count.so"
    : >"times$count"
done
for _ in 1 2 3; do
    for count in 300 3000; do
        rm -rf work
        /usr/bin/time -a -o "times$count" -f '[%U, %S, %M]' \
            "$CALLFUZZ" build -o work -H "items$count.h" -l "./libitems$count.so" >/dev/null
    done
done
echo '| | 300 functions | 3,000 | Ratio |'
jq -rn --slurpfile small times300 --slurpfile large times3000 '
    def median: sort | .[1];
    def row($name; f): [$small, $large | map(f) | median] | [$name, (.[], .[1] / .[0] | . * 10 | round / 10)];
    row("Processor time, s"; .[0] + .[1]), row("Peak memory, MiB"; .[2] / 1024) | "| \(join(" | ")) |"'
