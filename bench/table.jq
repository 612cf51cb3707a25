# Pieces of a Markdown table. Numbers are rounded down.

def fixed($digits):
    if . == null then "-"
    else
        (. * pow(10; $digits) + 1e-9 | floor | tostring) as $all
        | ("0" * ($digits + 1 - ($all | length)) // "") + $all
        | "\(.[:-$digits]).\(.[-$digits:])"
    end;
def row: "| \(map(tostring) | join(" | ")) |";
