// Compiling a suite's sources, and linking them with the runtime and one build of the library.
#ifndef DRIVERS_WORKSHOP_H
#define DRIVERS_WORKSHOP_H

#include "drivers/frameworks.h"
#include "drivers/suite.h"
#include "gen/link.h"

// Set the first three, and `recipe.request`. The rest is zeroed.
struct workshop {
    struct suite *suite;
    const char *runtime;
    const char *dir; // It has the sources and objects, in gen/.
    struct recipe recipe;
    struct compiler compiler;
    struct libraries libraries;
    struct words builds;  // The folders in which the tests were compiled, where that is known.
    struct words missing; // Symbols that the linker lacked. A test that needs one fails.
};

// Finds the compiler and the libraries. The workshop must be freed whatever the outcome.
bool workshop_open(struct workshop *workshop, struct error *error);
// The same for a campaign that is there, with other libraries and more flags if they are given.
bool workshop_reopen(struct workshop *workshop, const struct words *libraries,
                     const struct words *flags, struct error *error);
void workshop_free(struct workshop *workshop);

const char *workshop_path(struct workshop *workshop, const char *name); // In the runtime's copy.
// The first source of tests for this framework, or -1.
int workshop_user_of(const struct workshop *workshop, const struct framework *framework);
// Those that say what a source means.
struct words workshop_flags(struct workshop *workshop, size_t source);
// For `file`, with the flags of `source`.
struct command workshop_compile(struct workshop *workshop, size_t source, const char *file,
                                const char *object);
// Those of the frameworks, for the linker.
struct words workshop_framework_flags(struct workshop *workshop);
// Those that let the objects go into one program.
struct words workshop_link_flags(struct workshop *workshop);
const char *workshop_missing_text(struct workshop *workshop);
bool workshop_write_table(struct workshop *workshop, struct error *error);

struct stand_in {
    size_t source;
    const char *object;
};

// Makes `harness` and `lib/` in `folder`. `stand_in` may be NULL.
bool workshop_link(struct workshop *workshop, const char *folder, const struct stand_in *stand_in,
                   struct error *error);
// Writes build.json there too, which says when the libraries, the sources or their headers have
// changed.
bool workshop_save_recipe(struct workshop *workshop, const char *folder, struct error *error);

#endif
