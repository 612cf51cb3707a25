# The table of core.sh, from the array of its results. Shares are rounded down.

include "table";

def percent($digits): if . == null then "-" else "\(fixed($digits))%" end;
def share($part; $whole): if ($whole // 0) > 0 then 100 * $part / $whole else null end;
def mean(each): map(each) | if any(. == null) then null else add / length end;

def reached: .status.functions | share(.reached; .total);
def faultless: .last_minute | if . then share(.programs - .faults; .programs) else null end;
def covered: share(.covered; .total);
def counted: "\(.covered) of \(.total) (\(covered | percent(1)))";

(["Library", "Pilot, s", "Functions reached", "Rules: header", "Rules: learned", "Executions/s",
  "Stability", "No fault, last minute", "Lines", "Branches", "Crashes"] | row),
"|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|",
(.[] | [
    .name,
    (.pilot.seconds | fixed(1)),
    (.status.functions | {covered: .reached, total} | counted),
    .rules.header // 0,
    .rules.fault // 0,
    (.status.executions_per_second | round),
    (.status.stability | percent(1)),
    (faultless | percent(2)),
    (.cov.lines | counted),
    (.cov.branches | counted),
    .status.crashes
] | row),
(select(length > 1) | [
    "Mean", "", (mean(reached) | percent(1)), "", "", "",
    (mean(.status.stability) | percent(1)),
    (mean(faultless) | percent(2)),
    (mean(.cov.lines | covered) | percent(1)),
    (mean(.cov.branches | covered) | percent(1)),
    ""
] | row)
