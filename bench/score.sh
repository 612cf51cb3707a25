#!/usr/bin/env bash
# Compares the rules that are in force in a campaign with a file of the true ones.
#
# Each (function, argument, kind) counts once. It is right when every rule reported for it is true,
# and found when every true rule for it is reported, so a rule about a field must name that field.
# Operands must agree for equal, array_len, range, cast, constant and init_with, within the two
# allowances below. What makes no demand is left out: preferred contexts, $owned, $any, $init,
# $opaque, and lists of functions. Rules after a line that starts with `// Implied` are true if
# reported, and may stand for another spelling at their place, but are never missed.
set -euo pipefail

readonly ROOM_SLACK=2   # A minimum length may be up to this many times the true one.
readonly BOUND_SLACK=64 # A bound on time or memory has no sharp edge, and may be this much lower.

HERE=$(dirname "$0")
readonly CALLFUZZ=${CALLFUZZ:-$HERE/../build/callfuzz}

usage() {
    cat >&2 <<END
usage: $0 [--json] DIR [TRUTH]
DIR is a campaign folder. TRUTH is a rules file, by default that of tests/fixtures/rulebook.
END
    exit 2
}

# Prints the rules on standard input as callfuzz reads them, so that both sides are spelt alike.
as_json() {
    cat >"$scratch/user.rules"
    "$CALLFUZZ" rules "$scratch" --json 2>"$scratch/messages" | jq 'map(select(.source == "user"))' &&
        [[ ! -s $scratch/messages ]] && return
    echo "$0: $truth does not suit $dir: $(sed "s|$scratch/user.rules|$truth|" "$scratch/messages")" >&2
    exit 2
}

json=false
if [[ ${1:-} == --json ]]; then
    json=true
    shift
fi
[[ $# == [12] && $1 != -* ]] || usage
dir=$1 truth=${2:-$HERE/../tests/fixtures/rulebook/truth.rules}
[[ -r $truth ]] || usage

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$CALLFUZZ" rules "$dir" --json >"$scratch/said.json"
ln -s "$(realpath "$dir")"/{api.json,harness} "$scratch"
as_json < <(sed '\|^// Implied|,$d' "$truth") >"$scratch/needed.json"
as_json < <(sed '\|^// Implied|,$!s/.*//' "$truth") >"$scratch/implied.json"
score=$(jq -f "$HERE/score.jq" --slurpfile needed "$scratch/needed.json" \
    --slurpfile implied "$scratch/implied.json" --argjson room_slack "$ROOM_SLACK" \
    --argjson bound_slack "$BOUND_SLACK" "$scratch/said.json")

if $json; then
    echo "$score"
else
    jq -r 'def tenths: . * 10 | floor / 10;
        (.false[] | "false   \(.text) // \(.source): \(.evidence // "no evidence")"),
        (.missed[] | "missed  \(.text)"),
        "Precision \(.precision | tenths)% (\(.right) of \(.reported) reported are true)",
        "Recall    \(.recall | tenths)% (\(.found) of \(.known) known are reported)"' <<<"$score"
fi
