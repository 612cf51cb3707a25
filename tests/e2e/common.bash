# What the end-to-end tests share. A bats file starts with `load common`.
# shellcheck shell=bash disable=SC2034 # The variables are for those files.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
FIXTURES=$ROOT/tests/fixtures
CALLFUZZ=${CALLFUZZ_BUILD:-$ROOT/build}/callfuzz

# These let a bare afl-fuzz run on any machine, and beside other tests.
RUN_ANYWHERE=(AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1
    AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1)

callfuzz() {
    "$CALLFUZZ" "$@"
}

need_qemu() {
    [[ $(qemu-x86_64 -h) == *$'\n-plugin'* ]] || skip "this system's QEMU loads no plugins"
}

# build_library OUTPUT.so SOURCE... [COMPILER FLAGS]
build_library() {
    local library=$1
    shift
    AFL_QUIET=1 afl-clang-fast -O1 -g -fPIC -shared "$@" -o "$library"
}

# build_own DECLARATIONS DEFINITIONS [COMPILER FLAGS]: a small library, as a campaign in ./work.
build_own() {
    printf '#include <stddef.h>\n%s\n' "$1" >own.h
    printf '#include "own.h"\n#include <stdlib.h>\n#include <string.h>\n%s\n' "$2" >own.c
    build_library libown.so own.c "${@:3}"
    callfuzz build -o work -H own.h -l ./libown.so
}

# bare_afl_fuzz DIR [FLAGS]: afl-fuzz with the mutator on a built campaign, without `callfuzz fuzz`.
bare_afl_fuzz() {
    local dir=$1
    shift
    env "${RUN_ANYWHERE[@]}" AFL_CUSTOM_MUTATOR_LIBRARY="$dir/mutator.so" \
        afl-fuzz -i "$dir/seeds" -o "$dir/out" "$@" -- "$dir/harness"
}

# build_as_told FILE
build_as_told() {
    AFL_QUIET=1 sh -c "$(sed -n '2s|^//||p' "$1") -Wall -Wextra -Werror"
}

# confined COMMAND...: away from the network, and able to write only in ./scratch.
confined() {
    mkdir -p scratch
    bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc \
        --bind "$PWD/scratch" "$PWD/scratch" --chdir "$PWD/scratch" \
        --setenv TMPDIR "$PWD/scratch" "$@"
}

# eventually SECONDS COMMAND...: waits until the command succeeds.
eventually() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        if ((SECONDS >= deadline)); then
            echo "still false: $*" >&2
            return 1
        fi
        sleep 0.1
    done
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}

# holds [JQ OPTION]... FILTER [FILE]...: the filter gives true, and nothing else. `jq -e` would also
# accept an empty input, as from a command that failed.
holds() {
    local result
    result=$(jq -c "$@") && [[ $(uniq <<<"$result") == true ]] && return
    printf 'expected to hold: %s\nbut it gave: %s\n' "$*" "$result" >&2
    return 1
}

# all_have_faulted HEADER: whether each lock_* function has a fault on record.
all_have_faulted() {
    local name
    while read -r name; do
        compgen -G "work/faults/*$name*" >/dev/null || return
    done < <(grep -o 'lock_[a-z_]*' "$1")
}

# fuzz_until [OPTIONS --] COMMAND...: fuzzes ./work until the command succeeds. The mutator shares out
# its effort by the clock, so no count of programs or seconds is enough on every machine.
# `fuzz` itself must end with 0 or 1.
fuzz_until() {
    local options=() status=0
    if [[ $1 == -* ]]; then
        while [[ $1 != -- ]]; do options+=("$1") && shift; done
        shift
    fi
    "$CALLFUZZ" fuzz work -V 300 -s 1 "${options[@]}" 3>&- &
    local fuzzer=$!
    eventually 120 "$@" || status=1
    kill "$fuzzer"
    fuzz_status=0
    wait "$fuzzer" || fuzz_status=$?
    ((fuzz_status <= 1)) || return
    return "$status"
}

# fuzz_ended_with STATUS: of the latest fuzz_until.
fuzz_ended_with() {
    ((fuzz_status == $1))
}

status_is() {
    callfuzz status work --json | holds "$1"
}
