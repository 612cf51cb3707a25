// The back ends, each of which records a library's coverage in its own way, and choosing one.
#ifndef GEN_BACKENDS_BACKEND_H
#define GEN_BACKENDS_BACKEND_H

#include "gen/harness/link.h"

// What a back end would have to work with.
struct backend_choice {
    struct recipe *recipe;
    const struct libraries *libraries;
    const char *processor; // QEMU's name for the one that the harness is compiled for.
    bool has_archive;
    bool has_code; // Some library is under test, and not just a header.
};

struct backend {
    const char *name; // For --backend, and in build.json.
    // What keeps it from working, with the remedy, or NULL.
    const char *(*obstacle)(const struct backend_choice *choice);
    const char *why_possible; // Said when it is the first choice for a library that needs tracing.
    bool knows_edges;         // Each edge has a counter of its own, so their total means something.
    bool is_traced;           // It needs no instrumentation in the library.
    const char *runtime, *asan_runtime; // The harness's object, in the runtime folder.
    bool (*set_up)(const struct link_job *job, struct error *error); // After linking; may be NULL.
    const char *marker;   // A file that `set_up` makes, by which a campaign's folder shows it.
    bool needs_qemu_mode; // afl-fuzz gets -Q, and finds the launcher in the campaign's folder.
};

extern const struct backend backend_afl;

// NULL if there is none of that name.
const struct backend *backend_named(const char *name);
const struct backend *backend_of_recipe(const struct recipe *recipe);
// By the files that the runner and the harness go by.
const struct backend *backend_of_campaign(struct arena *arena, const char *dir);
// Whether the user has named one.
bool backend_is_asked(const struct recipe *recipe);
// Sets the recipe's `backend`, `why_backend` and `target`. It may replace the default compiler.
bool backend_choose(struct recipe *recipe, const struct libraries *libraries,
                    struct compiler *compiler, struct error *error);
// QEMU's name for a compiler's target, or with NULL for this machine.
const char *backend_processor(struct arena *arena, const char *target);

#endif
