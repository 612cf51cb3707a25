# The figures of untuned.sh. Labels come on the input, and $findings has the verdicts.
# All is counted by cause, and a cause has the gravest verdict of its findings.
def share($part; $whole):
    "\($part) of \($whole)" + (if $whole > 0 then " (\($part * 100 / $whole | round)%)" else "" end);
def called($verdict): map(select(any(.[]; .verdict == $verdict)));

([inputs | select(. != "") | split("\t")] | INDEX("\(.[0]) \(.[1])")) as $labels
| ($findings | map("\(.library) \(.number)" as $key
    | ($labels[$key] // error("\($key) has no label")) as $row
    | . + {real: ($row[2] == "real"), cause: $row[3]})) as $all
| ($all | group_by([.library, .real, .cause])) as $causes
| ($causes | map(select(.[0].real))) as $real
| ($all | map(select(.verdict == "bug" or .verdict == "unconfirmed"))) as $shown
| ($libraries | split("\n")
    | map(. as $name | $all | map(select(.library == $name and .verdict == "unconfirmed")) | length)
    | sort) as $unconfirmed
| "| Figure | Result |", "|---|--:|",
  "| Causes called `bug` that are real | \(share($real | called("bug") | length; $causes | called("bug") | length)) |",
  ($all | map(select(.verdict == "bug"))
    | "| Findings called `bug` that are real | \(share(map(select(.real)) | length; length)) |"),
  ($all | map(select(.verdict == "bug")) | group_by(.group)[] | unique_by([.library, .real, .cause])
    | "| Causes called `bug` that are real, in the group \(.[0].group) | \(share(map(select(.real)) | length; length)) |"),
  "| Real causes called `bug` | \(share($real | called("bug") | length; $real | length)) |",
  "| Real causes called `bug` or `unconfirmed` | \(share($real | map(select(any(.[]; .verdict == "bug" or .verdict == "unconfirmed"))) | length; $real | length)) |",
  "| `unconfirmed` findings of the median library, and of the worst | \($unconfirmed[$unconfirmed | length / 2 | floor]), \($unconfirmed[-1]) |",
  "| All findings, and their causes | \($all | length), \($causes | length) |",
  "| `bug` and `unconfirmed` findings, and their causes | \($shown | length), \($shown | unique_by([.library, .real, .cause]) | length) |"
