// Learned rules as lines of text, each with a count of how often it has been learned and dropped.
// The count is odd while the rule holds. Of two accounts of a rule, the one with the higher count
// has seen more, so sheets merge in any order, with no clock, and a dropped rule stays dropped.
#ifndef LEARN_SHEET_H
#define LEARN_SHEET_H

#include "prog/rules.h"

struct sheet_row {
    const char *line; // As in learned.rules, with the evidence and without the line end.
    uint64_t key;     // Of the rule alone.
    uint32_t changes;
};

// A zeroed sheet is empty, as is one that has been freed.
struct sheet {
    struct arena arena;
    struct table by_key;
    struct sheet_row **rows;
    size_t count;
};

void sheet_free(struct sheet *sheet);
// These two add rules that hold: the learned ones of a set, and the lines of a learned.rules.
void sheet_add_rules(struct sheet *sheet, const struct rules *rules);
void sheet_add_lines(struct sheet *sheet, const char *text);

// The row for the same rule as one of another sheet, or NULL.
struct sheet_row *sheet_find(const struct sheet *sheet, const struct sheet_row *like);
bool sheet_holds_rule(const struct sheet *sheet, const struct rule *rule);

static inline bool sheet_is_held(const struct sheet_row *row)
{
    return row && row->changes % 2;
}

// Learns and drops in `sheet` what was learned and dropped between `before` and `after`. `before`
// may be `sheet` itself. Whether that changed it.
bool sheet_follow(struct sheet *sheet, const struct sheet *before, const struct sheet *after);

// Merges the text of another sheet, which messages call `name`. A line that is cut short or makes
// no sense is passed over. False if the text is from a newer callfuzz.
bool sheet_merge(struct sheet *sheet, const char *name, const char *text, struct error *error);
void sheet_print(const struct sheet *sheet, struct buffer *out);

#endif
