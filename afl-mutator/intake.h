// What becomes of a program that has been screened: one that faulted is examined, and one that did
// something new is mended, trimmed and made an entry.
#ifndef AFL_MUTATOR_INTAKE_H
#define AFL_MUTATOR_INTAKE_H

#include "afl-mutator/engine.h"

// By the clock, and besides what a program's calls are known to need.
enum {
    LONGEST_FIND_MS = 500,
    LONGEST_RUN_MS = 800, // In afl-fuzz, which gives up at 1000.
};

// How a program was made.
struct child {
    const struct function *function; // That it tracks.
    struct lineage lineage;
    struct heat *heat; // Of the first value that was changed, if no call was.
};

struct gain {
    double worth;   // About the number of new edges, but less for many.
    double seconds; // That it took to make entries.
};

struct gain intake_child(struct engine *engine, struct word program, const struct child *child,
                         const struct sight *sight);
// Makes an entry of a program that afl-fuzz got from elsewhere, whatever it adds. NULL if it is no
// program.
struct entry *intake_foreign(struct engine *engine, const struct buffer *program);
// Whether a program's tracked call has worked, as far as the class of its result can tell.
bool intake_has_worked(const struct engine *engine, const struct function *function,
                       const struct sight *sight);

// These are for the children of an entry, or with NULL for new programs.
bool intake_is_costly(const struct entry *entry);
uint32_t intake_timeout_ms(const struct engine *engine, const struct entry *entry);
// The learner's time limit for an entry.
uint32_t intake_limit_ms(const struct entry *entry);

#endif
