// Which of a project's installed headers a user includes: the fewest that bring in all the others,
// as far as they compile together. They are those of C, unless the libraries have no function of
// C or no header is C.
#ifndef PROJECT_HEADERS_H
#define PROJECT_HEADERS_H

#include "base/error.h"
#include "base/words.h"

bool headers_choose(struct arena *arena, const char *prefix, const struct words *flags,
                    const struct words *libraries, struct words *chosen, struct error *error);

#endif
