// Which inputs are worth changing. Most changes to a file's name or to an output buffer lead down a
// path that has been seen before, and most changes to a parser's text do not. This is learned for
// each parameter, over all programs.
#ifndef AFL_MUTATOR_HEAT_H
#define AFL_MUTATOR_HEAT_H

#include "base/table.h"
#include "prog/generate/generate.h"

enum {
    HEAT_PATHS = 1 << 18,
};

struct heat {
    uint32_t tries, moves;
    bool is_strict; // Another size has broken a rule, so each change to it has to be refined.
};

// A zeroed one is empty.
struct heats {
    struct arena arena;
    struct table by_parameter;
    struct heat *of_loads[LIMIT_STATEMENTS]; // In the latest parent; NULL for other statements.
    uint16_t paths[HEAT_PATHS];              // Part of the hash of each recent one.
};

void heats_free(struct heats *heats);
// Sets the `chill` of each load in the generator's program.
void heats_apply(struct heats *heats, struct generator *generator);
// Notes the path of a program in which an input was changed.
void heats_note(struct heats *heats, struct heat *heat, uint64_t path);

#endif
