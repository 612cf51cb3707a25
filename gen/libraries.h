// The files that a harness is linked with: the libraries under test, and those of their
// dependencies that the system would not find by itself.
#ifndef GEN_LIBRARIES_H
#define GEN_LIBRARIES_H

#include "gen/binary.h"
#include "gen/compiler.h"
#include "gen/move.h"

struct library {
    struct binary binary;
    const char *load_name; // What the loader asks for, if it is shared.
    bool is_tested;
};

// A zeroed set is empty.
struct libraries {
    struct arena arena;
    struct move moves; // Those that their run paths may be older than. Set it before loading.
    struct library *items;
    size_t count;
    unsigned uses;           // Of them all: see `enum binary_use`.
    struct words link_flags; // Those that are left for the linker.
    struct words files;      // Every file that was read, linker scripts included.
};

// `names` are absolute paths or linker names. The set must be freed whatever the outcome.
bool libraries_load(struct libraries *libraries, const struct compiler *compiler,
                    const struct words *names, const struct words *link_flags, struct error *error);
// The library under test that defines a function, or NULL.
const struct library *libraries_defining(const struct libraries *libraries, const char *symbol);
// Copies of the paths of those under test.
struct words libraries_tested(const struct libraries *libraries, struct arena *arena);
// The flags that link the runtimes which `uses` calls for.
struct words libraries_runtime_flags(struct arena *arena, unsigned uses);
void libraries_free(struct libraries *libraries);

#endif
