// Functions that may undo each other, by their names and types or by a rule. A pair that has held
// on many inputs becomes a rule, and from then on an input that breaks it is a fault.
#ifndef LEARN_ORACLES_PAIRS_H
#define LEARN_ORACLES_PAIRS_H

#include "learn/learner.h"
#include "learn/oracles/route.h"

enum {
    MOST_PAIRS = 4, // For one doer.
};

struct pair {
    const struct function *undoer;
    uint32_t held, broken; // Distinct inputs.
    uint32_t tries;
    bool is_lax;         // The undoer's integer has turned out to be no length.
    struct word breaker; // A trip that failed before the pair was a rule.
};

struct doer {
    struct pair pairs[MOST_PAIRS];
    uint32_t count, tries;
};

// It starts zeroed, but for `learner`.
struct pairs {
    struct learner *learner;
    struct table doers, inputs;
    struct arena arena;
};

void pairs_free(struct pairs *pairs);
// It has no pairs once all have been given up.
struct doer *pairs_of(struct pairs *pairs, const struct function *function);
// Tries each of them on a program that keeps the rules, and whose tracked call is the doer's.
void pairs_try(struct pairs *pairs, const struct prog *prog);
// The rule in force which says that one function undoes the other, or NULL.
const struct rule *pairs_find_rule(const struct rules *rules, const struct function *doer,
                                   const struct function *undoer);

#endif
