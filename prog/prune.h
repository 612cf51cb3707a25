// Removes the statements that nothing uses.
#ifndef PROG_PRUNE_H
#define PROG_PRUNE_H

#include "prog/prog.h"

// What stays is every call and update that shares an object, at any remove, with a call that is
// tracked or has `keep`; calls that make no object, which may set global state; and what these
// need. False, and nothing is removed, if no call is tracked.
bool prune(struct prog *prog);

// Inserts into `prog` a copy of `stmt`, which is `donor`'s, with its history: all the statements
// before index `end` that share an object with it at any remove. None of the copies is tracked.
struct stmt *prune_copy_history(struct prog *prog, uint32_t *at, struct prog *donor,
                                struct stmt *stmt, uint32_t end);

#endif
