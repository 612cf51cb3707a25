// What one call stores under a name, another finds only by that name. So the names in a program's
// text are offered to its other strings.
#ifndef PROG_GENERATE_KEYS_H
#define PROG_GENERATE_KEYS_H

#include "prog/generate/invent.h"
#include "prog/prog.h"

// Writes a name that occurs in the text of a load before `end` other than `except`, or a path of
// such names. Gives its size, which is 0 if there is none.
uint32_t keys_borrow(const struct prog *prog, uint32_t end, const struct stmt *except,
                     struct rng *rng, uint8_t out[INVENTED_SIZE]);

#endif
