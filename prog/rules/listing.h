// The rules in force, in the order in which people are shown them.
#ifndef PROG_RULES_LISTING_H
#define PROG_RULES_LISTING_H

#include "prog/rules/rules.h"

struct listing {
    const struct api *api;
    const struct rule **rules; // Of functions in the header's order, then of types, then lists.
    uint32_t count;
};

struct listing listing_in_force(const struct rules *rules, struct arena *arena);
// Whether this rule is about something other than the one before it.
bool listing_starts_subject(const struct listing *listing, uint32_t index);
// Appends what a rule is about. Rules name arguments by position, so this gives their names.
void listing_heading(const struct rule *rule, struct buffer *out);
// That heading's "($0 name, $1 name)".
void listing_parameters(const struct function *function, struct buffer *out);

#endif
