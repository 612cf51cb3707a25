#!/usr/bin/env bash
# Fuzzes callfuzz's own readers with libFuzzer, ASan and UBSan, and fails if one breaks. Each keeps
# its corpus, its log and any input that broke it in WORK/READER. To replay one, from the
# repository's root: READER=text WORK/readers FILE
set -euo pipefail
shopt -s inherit_errexit

if (($# < 1)) || [[ ! ${2:-1} =~ ^[0-9]+$ ]]; then
    echo "usage: $0 WORK [SECONDS [READER]...]" >&2
    exit 2
fi
work=$(realpath -m "$1") seconds=${2:-45} names=("${@:3}")
cd "$(dirname "$0")/.."

readonly SANITIZE=(-O1 -g '-fsanitize=fuzzer-no-link,address,undefined' -fno-sanitize-recover=all)

build() {
    local parts=("$work"/checked/{bench/readers.o,support.a,product.a})
    make -s -j"$(nproc)" BUILD="$work" CC=clang SANITIZE="${SANITIZE[*]}" "${parts[@]}"
    # shellcheck disable=SC2016,SC2046 # The variable is make's, and has several words.
    clang "${SANITIZE[@]}" -fsanitize=fuzzer "${parts[@]}" -lcmocka -o "$work/readers" \
        $(make -s BUILD="$work" --eval 'libs: ; @echo $(TOOL_LIBS)' libs)
}

# fuzz READER
fuzz() {
    local run=$work/$1
    mkdir -p "$run/corpus"
    READER=$1 CORPUS=$run/corpus bwrap --unshare-net --unshare-pid --unshare-ipc --die-with-parent \
        --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --ro-bind "$PWD" "$PWD" \
        --bind "$work" "$work" "$work/readers" -max_total_time="$seconds" -max_len=32768 \
        -timeout=10 -rss_limit_mb=2048 -print_final_stats=1 -artifact_prefix="$run/" \
        "$run/corpus" >"$run/log" 2>&1
}

build
((${#names[@]})) || mapfile -t names < <(env -u READER "$work/readers")
status=0
echo '| Reader | Executions | Edges | Result |'
echo '|---|--:|--:|---|'
for name in "${names[@]}"; do
    result=passed
    fuzz "$name" || result="failed; see $work/$name/log" status=1
    awk -v name="$name" -v result="$result" '$3 == "cov:" { edges = $4 }
        /^stat::number_of_executed_units/ { runs = $2 }
        END { printf "| %s | %d | %d | %s |\n", name, runs, edges, result }' "$work/$name/log"
done
exit "$status"
