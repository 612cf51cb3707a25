// What a campaign needs besides its harness when the library has no instrumentation: the folder
// `trace`, and for QEMU the launcher.
#ifndef GEN_HARNESS_TRACING_H
#define GEN_HARNESS_TRACING_H

#include "gen/harness/link.h"

// Call the first before the harness is linked, and the second after. For AFL++'s instrumentation
// they do nothing.
bool tracing_prepare(const struct link_job *job, struct error *error);
bool tracing_finish(const struct link_job *job, struct error *error);

#endif
