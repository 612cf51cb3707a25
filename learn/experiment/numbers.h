// What an integer is: a set of flags, one of the values that the header names, or a number that
// the library checks for itself.
#ifndef LEARN_EXPERIMENT_NUMBERS_H
#define LEARN_EXPERIMENT_NUMBERS_H

#include "api/family.h"
#include "learn/experiment/experiment.h"

// What the header names for a site, and whether `bits` is among that.
struct naming numbers_naming(struct experiment *experiment, const struct site *site, uint64_t bits);
// If the site's integer is a set of flags, by its name, its type or the header's macros that belong
// to it, all the bits that the header names. 0 if it is not.
uint64_t numbers_named_flags(struct experiment *experiment, const struct site *site);
// Whether the header names this value for this site: an enumerator, a macro of its family, or a
// union of named flags.
bool numbers_is_named(struct experiment *experiment, const struct site *site, uint64_t bits);

// For a base that faults: whether the library checks this integer itself and yet lets the faulting
// value by. It refuses larger values, as with an off-by-one; or it computes a size, lets that wrap
// and then goes past the block.
bool numbers_slips_check(struct experiment *experiment, const struct site *site);
// Whether the library allocates at least a byte more for each one that is added to the integer.
bool numbers_sizes_block(struct experiment *experiment, const struct site *site);
// The end of its type that lies beyond `number`, going away from 0.
__int128 numbers_far_end(const struct site *site, __int128 number);

#endif
