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

#endif
