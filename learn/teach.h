// Changes to the learned rules, and keeping them on disk.
#ifndef LEARN_TEACH_H
#define LEARN_TEACH_H

#include "learn/learner.h"

struct lesson {
    struct rule rule;
    const struct prog *witness; // May be NULL.
    bool faults;                // The witness does, for as long as the rule is true.
};

// Puts a rule in force. False if it is known already, or the user's rules or a recorded test
// say otherwise.
bool teach(struct learner *learner, const struct lesson *lesson, const char *evidence, ...)
    __attribute__((format(printf, 3, 4)));
void teach_forget(struct learner *learner, const struct rule *rule);
// Brings the rules in force into step, both ways, with learned.rules and with other machines.
void teach_save(struct learner *learner);

// A rule of this kind, in force, about the same place as `like`; else NULL.
const struct rule *teach_find(const struct learner *learner, const struct rule *like,
                              enum rule_kind kind);

// Breaks the next rule on purpose, by running its witness, and drops it if that no longer faults.
// Gives the number of rules, for a caller that wants to go round once.
uint32_t teach_recheck(struct learner *learner);
// Drops the next learned `ctx` rule in turn, if it leaves no way to call its function.
void teach_untangle(struct learner *learner);

#endif
