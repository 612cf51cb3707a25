// Names for what a caller can get wrong. Faults with the same blame are one finding, so a name has
// nothing in it that differs from one campaign to the next.
#ifndef TRIAGE_JUDGE_BLAME_H
#define TRIAGE_JUDGE_BLAME_H

#include "api/api.h"

// Each is a function or a type, a space, and the part of it.

// Calling it as the program did.
const char *blame_call(struct arena *arena, const struct function *function);
// Not calling it.
const char *blame_omission(struct arena *arena, const struct function *function);
// A wrong object of one of the library's own types is one mistake, whichever function is given it.
const char *blame_argument(struct arena *arena, const struct function *function, uint32_t argument);
const char *blame_type(struct arena *arena, const struct type *type);

#endif
