# Scores the output of `callfuzz rules --json` against $needed, the true rules, and $implied, those
# that are true but say nothing more. score.sh explains the scoring.

def is_claim:
    (.kind | IN("owned", "any", "init", "opaque", "include", "exclude", "target", "key", "avoid"))
    or (.kind == "context" and (.text | endswith("?")))
    | not;

# `[$0][&.$0.len]`, `[$0][&.len]` and a type's `[len]`, in argument 0, all become `0.len`.
def place($prefix):
    $prefix + . | gsub("&\\.\\$0\\b|&"; "") | [scan("\\w+")] | join(".");

def operand($prefix):
    if test("^-?[0-9]+$") then tonumber
    elif startswith("$len(") then "len " + (.[5:] | place($prefix))
    else place($prefix) end;

# Adds the place that a rule is about, its word, and its operands, whichever way they were spelt.
def parsed:
    . as $rule
    | ((.text | capture("^(?<about>func|type) (?<name>[^\\[=]*)(?<path>[^=]*) = (?<value>.*)$"))
       // {about: "line", name: .text, path: "", value: ""}) as $parts
    | (if $parts.about == "type" then "\(.argument) " else "" end) as $prefix
    | (($parts.value | capture("^\\$(?<word>\\w+)(\\((?<list>.*)\\))?$")) // {}) as $value
    | . + {
        key: [.function // $parts.name, .argument, .kind],
        place: ($parts.path | place($prefix)),
        word: $value.word,
        operands: (
            if .kind == "constant" then $parts.value
            elif .kind == "cast" then
                $value.list | gsub("\\bconst\\b| "; "")
                | sub("^((un)?signed)?char\\*$|^u?int8_t\\*$"; "bytes")
            elif .kind == "init_with" then $value.list
            elif .kind | IN("equal", "range", "array_len") then
                $value.list | split(", ") | map(operand($prefix))
                | if $rule.kind == "array_len" then sort else . end
            else null end)
    };

def is_number: type == "number";

def agrees($truth):
    .key == $truth.key and .place == $truth.place and (
        .operands as $said | $truth.operands as $true
        | if .kind == "equal" then .word == $truth.word and $said == $true
          elif .kind == "array_len" and all($said[], $true[]; is_number) then
              $said[0] >= $true[0] and $said[0] <= $true[0] * $room_slack
          elif .kind == "range" and all($said[], $true[]; is_number) then
              $said[0] == $true[0] and $said[1] <= $true[1] and $said[1] * $bound_slack >= $true[1]
          else $said == $true end);

def claims: map(select(is_claim) | parsed);
def percent($part; $whole): if $whole == 0 then 0 else $part * 100 / $whole end;
def keys_in: map(.key) | unique | length;

($needed[0] | claims) as $needed
| ($needed + ($implied[0] | claims)) as $true
| claims
| map(. as $rule | .right = any($true[]; . as $truth | $rule | agrees($truth))) as $said
| ($said | map(select(.right | not))) as $false
| ($needed | map(. as $truth
    | select(any($said[]; .right and .key == $truth.key and .place == $truth.place) | not))) as $missed
| {
    reported: ($said | keys_in),
    right: (($said | keys_in) - ($false | keys_in)),
    known: ($needed | keys_in),
    found: (($needed | keys_in) - ($missed | keys_in))
}
| . + {
    precision: percent(.right; .reported),
    recall: percent(.found; .known),
    false: ($false | map({function, argument, kind, source, text, evidence})),
    missed: ($missed | map({function, argument, kind, text}))
}
