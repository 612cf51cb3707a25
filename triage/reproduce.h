// Builds a reproducer and runs it, confined as the harness is, to see that it fails as it should.
#ifndef TRIAGE_REPRODUCE_H
#define TRIAGE_REPRODUCE_H

#include "base/error.h"
#include "gen/recipe.h"
#include "prog/shared.h"

struct reproduction {
    bool reproduced;
    char outcome[512]; // A phrase for people: how it failed, or what it did instead.
};

// `source` is the C file, exported from a program that gave `fault` in the harness of `dir`.
// False only if the check could not be made at all, as without a compiler.
bool reproduce_check(const char *dir, const char *runtime, const struct recipe *recipe,
                     const char *source, const struct shared_fault *fault,
                     struct reproduction *reproduction, struct error *error);

#endif
