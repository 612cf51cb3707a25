// The environment that a library sees: nothing of the user's, unless it is named.
//
// Both functions work on the loader's own array, before any constructor. The C library is about to
// adopt that array, so it can be changed but not replaced.
#ifndef SANDBOX_ENVIRONMENT_H
#define SANDBOX_ENVIRONMENT_H

#include <stddef.h>

// The variables to keep, besides those of the fuzzer and the sanitizers.
struct environment {
    const char *names[1024];
    size_t count;
    size_t first_allowed; // From here on they are the user's choice.
};

// Starts the program again with a longer array, if this one has no room for what is to be added.
void environment_make_room(const struct environment *kept, char **argv);
// Wipes every other variable. Unless they are kept, HOME and TMPDIR become `folder`.
// From then on, to ask for one that was wiped, or is allowed but not set, counts as a denial.
void environment_clean(const struct environment *kept, const char *folder);

#endif
