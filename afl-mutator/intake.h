// What becomes of a program that has been screened. One that is new or faults is mended if need be,
// and is then examined or made an entry.
#ifndef AFL_MUTATOR_INTAKE_H
#define AFL_MUTATOR_INTAKE_H

#include "afl-mutator/engine.h"

// How a program was made.
struct child {
    const struct function *function; // That it tracks.
    uint32_t context;
    struct lineage lineage;
    struct heat *heat; // Of the first value that was changed, if no call was.
};

struct gain {
    double worth;   // As finds_take gives it.
    double seconds; // That it took to make entries.
};

struct gain intake_child(struct engine *engine, struct word program, const struct child *child,
                         const struct sight *sight);

// Runs the engine's `lot`, which was made from `entry` to learn of it. Each program may be a find
// like any other. Past the deadline, all count as refused.
void intake_probes(struct engine *engine, const struct entry *entry, const char *origin,
                   double deadline, struct sight *sights);

#endif
