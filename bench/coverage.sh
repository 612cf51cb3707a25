#!/usr/bin/env bash
# The headline benchmark: branch coverage with nothing given but a header and a CmpLog build. Each
# part resumes library by library.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}
readonly SEEDS=(1 2 3) TECHNIQUES=(loops callbacks variadic macros outputs sizes languages snapshots dye)
readonly TRIED_ON=(zlib libpng sqlite3) SHORT_SECONDS=60
seconds=300
# shellcheck source=libraries.sh
source "$HERE/libraries.sh"
# shellcheck source=runs.sh
source "$HERE/runs.sh"

usage() {
    cat >&2 <<END
usage: $0 [-V SECONDS] WORK [table|plot|techniques]...
  table       three campaigns on each core library, and one with its tests recorded; one on each other
              library; and each one's own drivers
  plot        writes WORK/coverage.svg, from the first of those campaigns
  techniques  campaigns of $SHORT_SECONDS s with one technique off, beside three with all on
END
    exit 2
}

# campaigns SECONDS SEED [OPTION]... WORK NAME...
campaigns() {
    "$HERE/core.sh" --build cmplog -V "$1" -s "$2" "${@:3}" >&2
}

# NAME SEED...: the library's figures, as JSON.
gather() {
    local name=$1 seed recorded=$work/core/${seconds}s-seed1-cmplog-tests/$1.json
    describe "$name"
    [[ -e $recorded ]] || recorded=/dev/null
    for seed in "${@:2}"; do
        cat "$work/core/${seconds}s-seed$seed-cmplog/$name.json"
    done | jq -s --argjson paper "$paper" --slurpfile driver "$work/drivers/$name-${seconds}s.json" \
        --slurpfile recorded "$recorded" '
        def share: 1000 * .covered / .total | floor / 10;
        (map(.cov.branches | share) | sort) as $shares
        | {name: .[0].name, total: .[0].cov.branches.total, $shares, $paper,
           median: $shares[($shares | length) / 2 | floor],
           recorded: ($recorded[0].cov.branches | if . then share else null end),
           driver: ($driver[0].branches | if . then share else null end)}'
}

print_table() {
    local name seed
    campaigns "$seconds" 1 "$work" "${OTHERS[@]}" "${CORE[@]}"
    for seed in "${SEEDS[@]:1}"; do
        campaigns "$seconds" "$seed" "$work" "${CORE[@]}"
    done
    campaigns "$seconds" 1 --tests "$work" "${CORE[@]}"
    for name in "${CORE[@]}" "${OTHERS[@]}"; do
        run_driver "$work/drivers/$name-${seconds}s.json" "$name" "$seconds" 1
    done
    {
        for name in "${CORE[@]}"; do gather "$name" "${SEEDS[@]}"; done
        for name in "${OTHERS[@]}"; do gather "$name" 1; done
    } | jq -s . >"$work/coverage.json"
    echo "| Library | Branches | callfuzz | Range | The Hopper paper | With recorded tests | Its own drivers |"
    echo '|---|--:|--:|--:|--:|--:|--:|'
    jq -r 'def percent: if . then "\(.)%" | sub("^(?<whole>[0-9]+)%"; "\(.whole).0%") else "" end;
        .[] | [.name, .total, (.median | percent),
            (.shares | if length > 1 then "\(first | percent) to \(last | percent)" else "" end),
            (.paper | percent), (.recorded | percent), (.driver | if . then percent else "none" end)]
        | "| \(map(tostring) | join(" | ")) |"' "$work/coverage.json"
}

# NAME SECOND: the share of branches that the programs found by then cover.
covered_by() {
    local campaign=$work/core/${seconds}s-seed1-cmplog/$1 part=$work/plot/$1 folder pilot
    # afl-fuzz's clock starts after the first part of the pilot.
    pilot=$((seconds - $(sed -n 's/^run_time *: //p' "$campaign/out/default/fuzzer_stats")))
    (($2 >= pilot)) || return 0
    rm -rf "$part"
    mkdir -p "$part/seeds"
    find "$campaign" -mindepth 1 -maxdepth 1 ! -name out ! -name seeds -exec cp -al -t "$part" {} +
    for folder in queue callfuzz_mended; do
        mkdir -p "$part/out/default/$folder"
        [[ -d $campaign/out/default/$folder ]] || continue
        find "$campaign/out/default/$folder" -maxdepth 1 -type f |
            awk -F 'time:' -v end=$((($2 - pilot) * 1000)) '$2 + 0 <= end' |
            xargs -r -d '\n' ln -t "$part/out/default/$folder"
    done
    offline "$CALLFUZZ" cov "$part" -l "$("$HERE/targets.sh" "$work" library cov "$1")" --json |
        jq -r --arg second "$2" '.branches | "\($second) \(100 * .covered / .total)"'
}

draw_plot() {
    local name part
    campaigns "$seconds" 1 "$work" "${CORE[@]}"
    mkdir -p "$work/plot"
    for name in "${CORE[@]}"; do
        for part in 30 12 6 3 2 1; do
            covered_by "$name" $((seconds / part))
        done >"$work/plot/$name.data"
    done
    (cd "$work/plot" && gnuplot) >"$work/coverage.svg" <<END
set terminal svg size 640,360 background "white" font "sans-serif,12"
set xlabel "Seconds, learning included"
set ylabel "Branches covered, %"
set xrange [0:$seconds]
set yrange [0:100]
set key outside right
set grid
plot for [name in "${CORE[*]}"] name.".data" with linespoints pointtype 7 pointsize 0.5 title name
END
    echo "Wrote $work/coverage.svg."
}

print_techniques() {
    local seed technique name runs=$work/core/${SHORT_SECONDS}s-seed
    for seed in "${SEEDS[@]}"; do
        campaigns "$SHORT_SECONDS" "$seed" "$work" "${TRIED_ON[@]}"
    done
    for technique in "${TECHNIQUES[@]}"; do
        campaigns "$SHORT_SECONDS" 1 --without "$technique" "$work" "${TRIED_ON[@]}"
    done
    echo "| Without |$(printf ' %s |' "${TRIED_ON[@]}")"
    echo "|---|$(printf -- '--:|%.0s' "${TRIED_ON[@]}")"
    printf '| Nothing |'
    for name in "${TRIED_ON[@]}"; do
        for seed in "${SEEDS[@]}"; do cat "$runs$seed-cmplog/$name.json"; done |
            jq -js 'map(.cov.branches.covered) | " \(min) to \(max) |"'
    done
    for technique in "${TECHNIQUES[@]}"; do
        printf '\n| %s |' "$technique"
        for name in "${TRIED_ON[@]}"; do
            jq -j '" \(.cov.branches.covered) |"' "${runs}1-cmplog-without-$technique/$name.json"
        done
    done
    echo
}

if [[ ${1:-} == -V ]]; then
    [[ ${2:-} =~ ^[1-9][0-9]+$ ]] || usage
    seconds=$2
    shift 2
fi
(($# >= 1)) || usage
work=$(realpath -m "$1")
shift
(($# > 0)) || set -- table plot techniques
for part; do
    [[ $part =~ ^(table|plot|techniques)$ ]] || usage
done
for part; do
    case $part in
    table) print_table ;;
    plot) draw_plot ;;
    techniques) print_techniques ;;
    esac
done
