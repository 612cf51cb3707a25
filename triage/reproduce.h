// Builds a reproducer and runs it, confined as the harness is, to see that it fails as it should.
#ifndef TRIAGE_REPRODUCE_H
#define TRIAGE_REPRODUCE_H

#include "base/error.h"
#include "gen/libraries.h"
#include "gen/recipe.h"
#include "triage/symbols.h"

// How the outcome of a reproducer that the compiler rejects starts.
#define REPRODUCTION_REJECTED "it does not compile: "

struct reproduction {
    bool is_conclusive; // It was built, and ran to its end or to a fault.
    bool reproduced;
    char outcome[512]; // A phrase for people: how it failed, or what it did instead.
};

// What the reproducers of the campaign in `dir` share. Set the first four, and zero the rest.
struct reproducer {
    const char *dir, *runtime;
    const struct recipe *recipe;
    struct symbols *symbols; // The campaign's.
    struct arena arena;
    struct compiler compiler; // It and the libraries are looked for when first needed.
    struct libraries libraries;
    bool has_tools;
};

// `source` is the C file, exported from a program that gave `fault` in the campaign's harness.
// False only if the check could not be made at all, as without a linker or on a full disk.
bool reproduce_check(struct reproducer *reproducer, const char *source,
                     const struct shared_fault *fault, struct reproduction *reproduction,
                     struct error *error);
void reproduce_free(struct reproducer *reproducer);

// A new folder in the campaign `dir`, to build a reproducer in. NULL on failure.
const char *reproduce_make_folder(struct arena *arena, const char *dir, struct error *error);

#endif
