// `build.json`: what a campaign was asked to be built from, what that came to, and how to tell
// that it must be built again.
#ifndef GEN_RECIPE_H
#define GEN_RECIPE_H

#include "base/error.h"
#include "gen/move.h"

// The user's words, with relative paths made absolute, so that they mean the same in any folder.
struct request {
    struct words headers, libraries, packages, only, skip, flags;
    const char *backend, *compiler, *init; // NULL when not given.
    struct move moves;                     // All that the project has made since it was given.
};

// Every path is absolute. A zeroed recipe is empty.
struct recipe {
    struct arena arena;
    struct request request;
    const char *dir;  // The campaign's folder.
    struct move move; // Since it was built. Loading has applied it to every path here.

    const char *backend;
    // These three are not stored.
    const char *why_backend;
    struct words failed_backends; // Each name, and then why it failed. Choosing passes them over.
    bool has_backend_failed;      // If the build has, that is why.
    const char *target;           // The compiler's, if it is for another architecture; else NULL.
    const char *cmplog;           // A library that was built for AFL++'s CmpLog, or NULL.
    const char *compiler;
    const char *cxx_standard; // Such as "gnu++17", if the headers are C++; else NULL.
    struct words headers;
    struct words includes; // What a C file puts after each #include, in order, to see the API.
    struct words libraries;
    struct words compile_flags;
    struct words link_flags; // These follow the libraries.

    struct words inputs; // Every file that went into the build.
    struct words stamps; // The size, time and hash of each.
};

// What afl-fuzz has to know of a build.
struct feedback {
    const char *backend;
    bool wants_cmplog;   // The mutator of programs gets the operands by itself, and sooner.
    unsigned slowest_ms; // What one input may need, where that is known; else 0.
};

// Whether its coverage comes from a tracer, and not from AFL++'s instrumentation.
bool recipe_is_traced(const struct recipe *recipe);
// The name of a source file in its language, such as "repro.c" or "repro.cc".
const char *recipe_source_name(struct arena *arena, const struct recipe *recipe, const char *stem);
// The flag that gives that language's standard. A later flag overrides it.
const char *recipe_standard(struct arena *arena, const struct recipe *recipe);
// Notes files as they are now.
void recipe_add_inputs(struct recipe *recipe, const struct words *paths);
// As an input, whichever callfuzz is running, so that one installed elsewhere counts as a change.
#define RECIPE_SELF "/proc/self/exe"
#define RECIPE_STAGE ".callfuzz-stage" // The folder in a campaign's where it is built.
// Whether a file is not as it was, or was no input.
bool recipe_has_changed(const struct recipe *recipe, const char *path);
// The first input that is not as it was, or NULL.
const char *recipe_changed_input(const struct recipe *recipe);
// The same, but only for what makes the harness that of another library: a file of the user's with
// other contents, or a library that is gone.
const char *recipe_changed_library(const struct recipe *recipe);
bool recipe_answers(const struct recipe *recipe, const struct request *request);

bool recipe_save(const struct recipe *recipe, const char *path, struct error *error);

enum recipe_status {
    RECIPE_LOADED,
    RECIPE_UNREADABLE,
    RECIPE_TOO_NEW,
};

// Fills in a zeroed recipe, which must be freed whatever the outcome.
enum recipe_status recipe_load(struct recipe *recipe, const char *path, struct error *error);
void recipe_free(struct recipe *recipe);

#endif
