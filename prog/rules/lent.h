// Which fields the header suggests that applications read handles from.
#ifndef PROG_RULES_LENT_H
#define PROG_RULES_LENT_H

#include "api/api.h"

// By function: for the reader of such a field the reason to think so, and for all others NULL.
const char *const *lent_find(const struct api *api, struct arena *arena);

#endif
