// What the parts of refinement share. Each step looks at one demand, and gives false when it is
// broken and stays so. The same steps both check and mend, so the two cannot disagree.
#ifndef PROG_REFINE_REFINER_H
#define PROG_REFINE_REFINER_H

#include "prog/refine/refine.h"

struct refiner {
    struct prog *prog;
    const struct rules *rules;
    struct generator *generator;         // NULL when only checking.
    struct stmt *reader;                 // The statement whose view of objects counts.
    const struct rule *rule;             // The one that is being applied to a slot,
    struct slot operands[RULE_OPERANDS]; // and the slots of its operands.
    bool changed;
    bool restart; // Calls came or went, so lifetimes must be followed again.
    struct breach breach;
    // In a round trip that is checked. Its sizes are what the call before it has said.
    const struct stmt *undoer;
    // If set, only the rules that it picks are checked.
    bool (*heeds)(const struct rule *rule, const void *context);
    const void *context;
};

// Notes a breach. True if the step should go on to mend it.
static inline bool refiner_mends(struct refiner *refiner, const char *why)
{
    refiner->breach.why = why;
    refiner->changed = true;
    return refiner->generator;
}

// Mends a breach with a new value for the slot.
static inline bool refiner_replace(struct refiner *refiner, struct slot *slot, enum rule_kind also,
                                   const char *why)
{
    refiner->restart = true;
    return refiner_mends(refiner, why) && generate_slot(refiner->generator, slot, also);
}

// The steps that enforce each kind of rule.
#define SLOT_RULE(name, step, ...) bool step(struct refiner *refiner, struct slot *slot);
#define CALL_RULE(name, step, ...)                                                                 \
    bool step(struct refiner *refiner, struct stmt *call, const struct rule *rule);
#include "prog/rules/kinds.def"

// data.c
bool refine_fixed_string(struct refiner *refiner, const char *text, struct slot *slot);
// Points the slot at a new array, which starts as its old one did. It stays terminated if it was.
struct stmt *refine_new_array(struct refiner *refiner, struct slot *slot, uint32_t count);

// sentinel.c
// Whether an array goes to a place that wants a sentinel.
bool refine_is_table(const struct refiner *refiner, const struct stmt *array);

// size.c
// Whether the rule is about an argument that gets all its room from one step, by a $len_from. That
// says nothing where the size cannot be asked for, or where other integers settle it.
bool refine_is_sized_by_call(struct refiner *refiner, struct stmt *call, const struct rule *rule);
bool refine_size_by_call(struct refiner *refiner, struct stmt *call, uint32_t argument);

// streams.c
// Makes each owner's callbacks one stream, and says whether that changed anything. Lifetimes must
// be known for all the program.
bool refine_streams(struct generator *generator);

// misuse.c
// Why a call may not have an argument, or NULL. A rule that says so goes in the breach.
const char *refine_find_misuse(struct refiner *refiner, struct stmt *call, uint32_t argument);

// results.c
// Has the calls that made or opened this one's objects tested for success.
void refine_test_inputs(struct refiner *refiner, struct stmt *call);

// order.c: where a call's objects come from, and what must come before and after it.
bool refine_order(struct refiner *refiner, struct stmt *call);
// Sets each statement's `keep`, and gives the number of calls and updates.
uint32_t refine_mark_contexts(struct prog *prog, const struct rules *rules);

#endif
