// Builds a reproducer and runs it, confined as the harness is, to see that it fails as it should.
#ifndef TRIAGE_REPRODUCE_H
#define TRIAGE_REPRODUCE_H

#include "base/error.h"
#include "gen/recipe.h"
#include "prog/shared.h"

// How the outcome of a reproducer that was not built starts.
#define REPRODUCTION_UNBUILT "it does not compile: "

struct reproduction {
    bool was_built; // If not, the file is at fault, and says nothing about the library.
    bool reproduced;
    char outcome[512]; // A phrase for people: how it failed, or what it did instead.
};

// `source` is the C file, exported from a program that gave `fault` in the harness of `dir`.
// False only if the check could not be made at all, as without a linker or on a full disk.
bool reproduce_check(const char *dir, const char *runtime, const struct recipe *recipe,
                     const char *source, const struct shared_fault *fault,
                     struct reproduction *reproduction, struct error *error);

// A new folder in the campaign `dir`, to build a reproducer in. NULL on failure.
const char *reproduce_make_folder(struct arena *arena, const char *dir, struct error *error);

#endif
