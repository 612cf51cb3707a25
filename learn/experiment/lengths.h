// Rules that tie an array's size to something else: EQUAL, RANGE by length, and ARRAY-LEN.
//
// An overrun that follows the integer arguments shows a rule. One that depends on the bytes, or
// that remains when a confirmed length is the true size, is left as a finding.
#ifndef LEARN_EXPERIMENT_LENGTHS_H
#define LEARN_EXPERIMENT_LENGTHS_H

#include "learn/experiment/experiment.h"

// Each is about a site that points to an object of the program's, and says whether it learned.

// Looks for integers that say how much of the array is used. The base need not fault.
bool lengths_relate(struct experiment *experiment, const struct site *array);
// For a base that overruns the array, and no such integers: a terminator, or a size of its own.
bool lengths_require(struct experiment *experiment, const struct site *array);
// Is the array read up to a terminator? The base need not fault.
bool lengths_find_terminator(struct experiment *experiment, const struct site *array);
// Sets aside the header's guess at the array's length, if an experiment speaks against it.
void lengths_refute_guess(struct experiment *experiment, const struct site *array);
// Whether a rule that is no guess passes the array's length along with it.
bool lengths_are_confirmed(const struct experiment *experiment, const struct site *array);
// Whether the site is an integer that is not named as flags,
bool lengths_could_be_one(const struct site *number);
// and is also in the array's call, but no field of another argument.
bool lengths_is_plausible(const struct site *number, const struct site *array);

#endif
