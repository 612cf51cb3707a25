// Lists a library's compare instructions, so that the harness can log their operands.
#ifndef GEN_HARNESS_COMPARE_SITES_H
#define GEN_HARNESS_COMPARE_SITES_H

#include "gen/harness/link.h"

// For the linked harness and the shared libraries under test.
bool compare_sites_write(const struct link_job *job, struct error *error);

#endif
