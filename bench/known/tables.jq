# The tables of known.sh, from an array of {name, side, credits}, and the text of bugs.txt in $bugs.
# A library is shown only if both sides have a result.

include "table";

def found($bug; $side; wanted):
    any(.[] | select(.side == $side) | .credits[]; .bug == $bug and wanted);
def counts: [length, (range(3) as $column | map(select(.found[$column])) | length)];

["callfuzz, any verdict", "callfuzz, as `bug`", "The driver"] as $columns
| . as $results
| [$bugs | split("\n")[] | select(test("^[^#]")) | split(" ") as [$name, $bug]
    | $results | map(select(.name == $name)) | select(length == 2)
    | {$name, $bug, found: [found($bug; "callfuzz"; true), found($bug; "callfuzz"; .label == "bug"),
        found($bug; "driver"; true)]}]
| (["Library", "Bugs", $columns[]] | row),
  "|---|--:|--:|--:|--:|",
  (group_by(.name) | sort_by(-length)[] | [.[0].name, counts[]] | row),
  (["Total", counts[]] | row),
  (map(select(.found | any)) | select(length > 0)
      | "", (["Library", "Bug found", $columns[]] | row), "|---|---|---|---|---|",
        (.[] | [.name, .bug, (.found[] | if . then "yes" else "no" end)] | row))
