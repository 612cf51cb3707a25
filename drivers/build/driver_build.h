// Compiling a suite's sources, and linking them with the runtime and one build of the library.
#ifndef DRIVERS_BUILD_DRIVER_BUILD_H
#define DRIVERS_BUILD_DRIVER_BUILD_H

#include "drivers/frameworks.h"
#include "drivers/suite.h"
#include "gen/harness/link.h"

// Set the first three, and `recipe.request`. The rest is zeroed.
struct driver_build {
    struct suite *suite;
    const char *runtime;
    const char *dir; // It has the sources and objects, in gen/.
    struct recipe recipe;
    struct compiler compiler;
    struct libraries libraries;
    struct words folders; // In which the tests were compiled, where that is known.
    struct words missing; // Symbols that the linker lacked. A test that needs one fails.
};

// Finds the compiler and the libraries. The build must be freed whatever the outcome.
bool driver_build_open(struct driver_build *build, struct error *error);
// The same for a campaign that is there, with other libraries and more flags if they are given.
bool driver_build_reopen(struct driver_build *build, const struct words *libraries,
                         const struct words *flags, struct error *error);
void driver_build_free(struct driver_build *build);

// Of a file in the campaign's copy of the runtime.
const char *driver_build_path(struct driver_build *build, const char *name);
// The first source of tests for this framework, or -1.
int driver_build_user_of(const struct driver_build *build, const struct framework *framework);
// Those that say what a source means.
struct words driver_build_flags(struct driver_build *build, size_t source);
// For `file`, with the flags of `source`.
struct command driver_build_compile(struct driver_build *build, size_t source, const char *file,
                                    const char *object);
// Those of the frameworks, for the linker.
void driver_build_add_framework_flags(struct driver_build *build, struct words *flags);
// Those that let the objects go into one program.
void driver_build_add_link_flags(struct driver_build *build, struct words *flags);
const char *driver_build_missing_text(struct driver_build *build);
bool driver_build_write_table(struct driver_build *build, struct error *error);

struct stand_in {
    size_t source;
    const char *object;
};

// Makes `harness` and `lib/` in `folder`. `stand_in` may be NULL.
bool driver_build_link(struct driver_build *build, const char *folder,
                       const struct stand_in *stand_in, struct error *error);
// Writes build.json there too, which says when the libraries, the sources or their headers have
// changed.
bool driver_build_save_recipe(struct driver_build *build, const char *folder, struct error *error);

#endif
