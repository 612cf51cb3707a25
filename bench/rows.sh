# The table in which a benchmark prints its figures.
# shellcheck shell=bash

print_heading() {
    echo "$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo), Linux $(uname -r)," \
        "$({ afl-fuzz -h || true; } | grep -o -m 1 'afl-fuzz++[0-9.a-z]*')"
    echo
    printf '| %-50s | %9s | %-20s |\n' Figure Median Range
    echo '|---|--:|---|'
}

# row NAME VALUES: VALUES is a JSON array, with one number for each round.
row() {
    local median range
    median=$(jq 'sort | .[(length - 1) / 2 | floor] * 100 | round / 100' <<<"$2")
    range=$(jq -r 'map(. * 100 | round / 100) | if min < max then "\(min) to \(max)" else "" end' <<<"$2")
    printf '| %-50s | %9s | %-20s |\n' "$1" "$median" "$range"
}
