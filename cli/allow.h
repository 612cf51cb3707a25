// `--env` and `--allow-read`, and the reads that the sandbox denied.
#ifndef CLI_ALLOW_H
#define CLI_ALLOW_H

#include "cli/cli.h"

// Call the first before a verb and the second after it. The first keeps the options in the campaign
// folder, and has every harness that is started from now on report what it is denied.
bool allow_begin(struct options *options, struct error *error);
void allow_end(const struct options *options);
// Names the paths that were denied since it was last called.
void allow_print_denied(void);

#endif
