// Makes entries of programs that have done something new: each is run again alone, trimmed, learned
// from, and sent to afl-fuzz.
#ifndef AFL_MUTATOR_FINDS_H
#define AFL_MUTATOR_FINDS_H

#include "afl-mutator/engine.h"

enum novelty finds_novelty(const struct engine *engine, uint32_t context,
                           const struct sight *sight);
// Whether a program's tracked call has worked, as far as the class of its result can tell.
bool finds_has_worked(const struct engine *engine, const struct function *function,
                      const struct sight *sight);

// Gives the worth of the entries that it made: about their new edges, but less for many.
// `screened` is how it did in a lot, or NULL.
double finds_take(struct engine *engine, const struct prog *prog, const struct lineage *lineage,
                  const struct sight *screened);
// Makes an entry of a program that afl-fuzz got from elsewhere, whatever it adds. NULL if it is no
// program.
struct entry *finds_take_foreign(struct engine *engine, const struct buffer *program);

#endif
