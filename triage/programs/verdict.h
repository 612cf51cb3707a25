// Whose fault is it? A rule that the program breaks decides, and otherwise the judge does.
#ifndef TRIAGE_PROGRAMS_VERDICT_H
#define TRIAGE_PROGRAMS_VERDICT_H

#include "learn/learner.h"
#include "triage/grounds.h"

// The texts of these grounds live in `arena`.

// The rule that a program breaks, with `*grounds` set; `*rule` may be NULL. False if it keeps them.
bool verdict_by_rules(struct prog *prog, const struct rules *rules, struct arena *arena,
                      struct grounds *grounds, const struct rule **rule);

// Whether a rule, which may be NULL, was learned against a promise in the documentation.
bool verdict_is_contested(const struct rule *rule, struct arena *arena);

// Judges a program, which may become another that faults in the same place and is more clearly
// legal. A misuse that no rule forbade teaches the learner one where it can. It is made smaller
// first if `shrinks`.
struct grounds verdict_reach(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                             bool shrinks, struct arena *arena);

#endif
