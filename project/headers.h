// Which of a project's installed headers a user includes: the fewest that bring in all the others,
// as far as they compile together as C.
#ifndef PROJECT_HEADERS_H
#define PROJECT_HEADERS_H

#include "base/error.h"
#include "base/words.h"

bool headers_choose(struct arena *arena, const char *prefix, const struct words *flags,
                    struct words *chosen, struct error *error);

#endif
