// Learned rules as lines of text, each with a count of how often it has been learned and dropped.
// The count is odd while the rule holds. Of two accounts of a rule, the one with the higher count
// has seen more, so histories merge in any order, with no clock, and a dropped rule stays dropped.
#ifndef LEARN_RULE_HISTORY_H
#define LEARN_RULE_HISTORY_H

#include "prog/rules/rules.h"

struct rule_history_row {
    const char *line; // As in learned.rules, with the evidence and without the line end.
    uint64_t key;     // Of the rule alone.
    uint32_t changes;
};

// A zeroed history is empty, as is one that has been freed.
struct rule_history {
    struct arena arena;
    struct table by_key;
    struct rule_history_row **rows;
    size_t count;
};

void rule_history_free(struct rule_history *history);
// These two add rules that hold: the learned ones of a set, and the lines of a learned.rules.
void rule_history_add_rules(struct rule_history *history, const struct rules *rules);
void rule_history_add_lines(struct rule_history *history, const char *text);

// The row for the same rule as one of another history, or NULL.
struct rule_history_row *rule_history_find(const struct rule_history *history,
                                           const struct rule_history_row *like);
bool rule_history_holds_rule(const struct rule_history *history, const struct rule *rule);

static inline bool rule_history_is_held(const struct rule_history_row *row)
{
    return row && row->changes % 2;
}

// Learns and drops in `history` what was learned and dropped between `before` and `after`. `before`
// may be `history` itself. Whether that changed it.
bool rule_history_follow(struct rule_history *history, const struct rule_history *before,
                         const struct rule_history *after);

// Merges the text of another history, which messages call `name`. A line that is cut short or makes
// no sense is passed over. False if the text is from a newer callfuzz.
bool rule_history_merge(struct rule_history *history, const char *name, const char *text,
                        struct error *error);
void rule_history_print(const struct rule_history *history, struct buffer *out);

#endif
