#!/usr/bin/env bash
# Runs test suites side by side and adds up their results. A suite is a cmocka program or a bats
# file; both speak TAP. The last line, also left in LOGS/total, is "N passed, N failed".
#
#   run.sh LOGS SUITE...
set -euo pipefail

readonly SECONDS_PER_SUITE=600

# Prints "passed failed skipped". A suite that crashes, stops short of its plan or runs nothing has
# one failure more than it reported.
count() {
    awk -v status="$2" '
        /^1\.\.[0-9]+/ { planned += substr($1, 4) }
        /^(not )?ok / { if (tolower($0) ~ /# skip/) skipped++; else if (/^ok/) passed++; else failed++ }
        END {
            ran = passed + failed + skipped
            if (ran == 0 || ran < planned || (status != 0 && failed == 0)) failed++
            print passed + 0, failed + 0, skipped + 0
        }' "$1"
}

run_suite() {
    local suite=$1 log=$logs/${1##*/}.log command=("$1") status=0 passed failed
    [[ $suite != *.bats ]] || command=(bats --tap --print-output-on-failure "$suite")
    SECONDS=0
    CMOCKA_MESSAGE_OUTPUT=TAP timeout --foreground -k 10 "$SECONDS_PER_SUITE" "${command[@]}" \
        </dev/null >"$log" 2>&1 || status=$?
    count "$log" "$status" >"$log.count"
    read -r passed failed _ <"$log.count"
    if ((failed == 0)); then
        echo "ok    $suite: $passed tests in $SECONDS s"
    else
        printf '%s\n' "FAIL  $suite, with status $status:
$(sed 's/^/      /' "$log")"
    fi
}

if (($# < 2)); then
    echo "usage: $0 LOGS SUITE..." >&2
    exit 2
fi
if [[ $* == *.bats* ]] && ! printf 'Bats 1.7\n%s\n' "$(bats --version)" | sort -CV; then
    echo "$0: the tests need bats 1.7 or later, such as conda-forge's bats-core" >&2
    exit 2
fi
logs=$1
shift
mkdir -p "$logs"
rm -f "$logs"/*.count "$logs/total"

export -f count run_suite
export logs SECONDS_PER_SUITE
# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\0' "$@" | xargs -0 -n 1 -P "${JOBS:-2}" bash -c 'run_suite "$1"' -

awk '{ passed += $1; failed += $2; skipped += $3 }
    END {
        printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
        exit failed > 0
    }' "$logs"/*.count | tee "$logs/total"
