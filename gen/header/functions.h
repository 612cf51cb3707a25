// Choosing the functions to call, and saying why not for the others.
#ifndef GEN_HEADER_FUNCTIONS_H
#define GEN_HEADER_FUNCTIONS_H

#include "gen/header/model.h"
#include "gen/header/types.h"

// Fails when there would be nothing to fuzz, or no coverage of it.
bool functions_add(struct model *model, struct types *types, const struct request *request,
                   const struct libraries *libraries, struct error *error);
// The reason, if --only or --skip leaves this name out; else NULL.
const char *functions_left_out(const struct request *request, const char *name);
// By --skip alone: --only does not apply to what merely supplies an argument.
bool functions_is_skipped(const struct request *request, const char *name);

// The rest serves C++ too.

#define FUNCTIONS_NOT_DEFINED "declared, but not defined by the library"

// Where the declared functions have their code.
struct definedness {
    bool in_library, in_header; // Some have.
    const char *missing;        // One that has none, or NULL.
};

bool functions_check_defined(struct definedness found, const struct libraries *libraries,
                             struct error *error);
// Whether a function of this library, which may be NULL, would show its coverage.
bool functions_check_coverage(const struct library *library, const struct libraries *libraries,
                              struct error *error);
// Warns of each pattern of --only and --skip that matches none of the names.
void functions_warn_of_idle(struct model *model, const struct request *request,
                            const struct words *names);

#endif
