// What the back ends for a library without instrumentation share: the folder `trace` in a campaign.
#ifndef GEN_BACKENDS_TRACING_H
#define GEN_BACKENDS_TRACING_H

#include "gen/backends/backend.h"

// Makes the folder, before the harness is linked. For another back end it does nothing.
bool tracing_prepare(const struct link_job *job, struct error *error);
const char *tracing_path(const struct link_job *job, const char *name);
// `task` says what failed, and the remedy.
bool tracing_run(const struct link_job *job, const struct command *command, const char *task,
                 struct error *error);

// For the back ends that rewrite libraries. `trace` gets those, and a copy of the harness whose run
// path leads to them.
typedef bool library_rewriter(const struct link_job *job, size_t index, const char *output,
                              void *state, struct error *error);
const char *tracing_rewriting_obstacle(const struct backend_choice *choice);
bool tracing_copy_libraries(const struct link_job *job, library_rewriter *rewrite, void *state,
                            struct error *error);

#endif
