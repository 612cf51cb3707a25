# The table in which a benchmark prints each figure beside its goal.
# shellcheck shell=bash disable=SC2034 # `missed` is for the benchmark.

missed=0

print_heading() {
    echo "$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo), Linux $(uname -r)," \
        "$({ afl-fuzz -h || true; } | grep -o -m 1 'afl-fuzz++[0-9.a-z]*')"
    echo
    printf '| %-50s | %9s | %-20s | %-7s | %-6s |\n' Figure Median Range Goal ''
    echo '|---|--:|---|---|---|'
}

# row NAME VALUES [OPERATOR GOAL]: VALUES is a JSON array, with one number for each round.
row() {
    local median range verdict=
    median=$(jq 'sort | .[(length - 1) / 2 | floor]' <<<"$2")
    range=$(jq -r 'map(. * 100 | round / 100) | if min < max then "\(min) to \(max)" else "" end' <<<"$2")
    if (($# > 2)); then
        verdict=met
        jq -e "type == \"number\" and . $3 $4" <<<"${median:-null}" >/dev/null || verdict=MISSED missed=1
    fi
    printf '| %-50s | %9s | %-20s | %-7s | %-6s |\n' "$1" "$(jq '. * 100 | round / 100' <<<"$median")" \
        "$range" "${3:+$3 $4}" "$verdict"
}
