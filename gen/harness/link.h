// Compiling generated C, and linking it with the runtime and one build of the library.
#ifndef GEN_HARNESS_LINK_H
#define GEN_HARNESS_LINK_H

#include "gen/libraries.h"
#include "gen/recipe.h"

// In the linker's messages, a symbol that it lacks follows this.
#define LINK_UNDEFINED "undefined reference to `"

struct link_job {
    struct arena *arena;
    const struct recipe *recipe;
    const struct compiler *compiler;
    const struct libraries *libraries;
    const char *runtime;
    const char *sources; // The folder of generated C.
    const char *folder;  // Gets `harness`, `lib/` and the objects.
};

enum link_status {
    LINK_DONE,
    LINK_REJECTED, // The tool refused, and a smaller thunks.c might do. `messages` says why.
    LINK_FAILED,   // Nothing in thunks.c is to blame.
};

// The flags that the headers are read and compiled with.
struct words link_compile_flags(const struct link_job *job);
// Checks the runtime, makes `lib/`, and compiles --init.
bool link_prepare(const struct link_job *job, struct error *error);
// The file of thunks, which is thunks.c or thunks.cc.
const char *link_thunks_path(const struct link_job *job);
// Compiles that and links the harness. `error` is set unless that is done.
enum link_status link_harness(const struct link_job *job, const char **messages,
                              struct error *error);
// Adds to `symbols` those that the linker says it lacks, each once.
void link_list_missing(struct arena *arena, const char *messages, struct words *symbols);
// Makes `lib/`, and adds the libraries to a command that has `-L` for it.
bool link_make_links(const struct link_job *job, struct error *error);
void link_add_libraries(const struct link_job *job, struct words *argv);
// The objects of callfuzz's that go into the harness, as they would lie in `folder`.
struct words link_runtime_files(const struct link_job *job, const char *folder);

#endif
