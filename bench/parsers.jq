# The table of parsers.sh, from an array of {name, seed, side, covered, total}. A seed counts for a
# library only if each of $sides has a result for it.

include "table";

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def over($other): if .callfuzz > 0 and .[$other] > 0 then .callfuzz / .[$other] else null end;
def geometric_mean: if any(. == null) then null else map(log) | add / length | exp end;

($sides | split(" ")) as $sides
| $sides[1:] as $others
| . as $results
| [$names | split(" ")[] as $name
    | $results | map(select(.name == $name)) | group_by(.seed)
    | map(select(length == ($sides | length))) | select(length > 0)
    | {$name, runs: length, total: .[0][0].total}
        + (add | group_by(.side) | map({(.[0].side): map(.covered) | median}) | add)]
| (["Library", "Branches", "Runs", $sides[], "callfuzz / \($others[])"] | row),
  "|---|--:|--:|\("--:|" * ($sides + $others | length))",
  (.[] | [.name, .total, .runs, .[$sides[]], (over($others[]) | fixed(2))] | row),
  (select(length > 0) | ["Geometric mean", "", "", ($sides[] | ""),
      ($others[] as $other | map(over($other)) | geometric_mean | fixed(2))] | row)
