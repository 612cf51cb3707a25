// The parts that rules are written with: places, amounts and types. Each function fails as those of
// prog/text/scan.h do.
#ifndef PROG_RULES_RULE_SCAN_H
#define PROG_RULES_RULE_SCAN_H

#include "prog/rules/rule.h"

// The name that comes next, without taking it; else NULL. It lasts until the next word.
const char *rule_scan_word_ahead(struct scanner *scanner);
// `$2`, `$ret`, or a parameter's name.
bool rule_scan_argument(struct scanner *scanner, const struct function *function, uint32_t *step);
// Any number of brackets, the first of them an argument if the rule is about a function.
bool rule_scan_path(struct scanner *scanner, const struct rule *rule, struct rule_path *path);

// These three append an operand to the rule.
bool rule_scan_number(struct scanner *scanner, struct rule *rule);
// A pointer or an array elsewhere.
bool rule_scan_sequence(struct scanner *scanner, struct rule *rule, enum operand_kind kind);
// A number, an integer elsewhere, or `$len(...)`.
bool rule_scan_amount(struct scanner *scanner, struct rule *rule);

// Takes the text up to the line's end or one of `stops` that is outside parentheses, and gives its
// size. It starts at the scanner's `token`.
size_t rule_scan_until(struct scanner *scanner, const char *stops);
// A type's name, or a struct's tag alone.
const struct type *rule_scan_type(struct scanner *scanner, const char *stops);
// A type as C spells it, or as Hopper's files do: `*mut u8`.
const struct type *rule_scan_cast(struct scanner *scanner);

#endif
