// `fuzz --dry-run`: the commands for a shell.
#ifndef CLI_DRY_RUN_H
#define CLI_DRY_RUN_H

#include "cli/cli.h"

// Nothing is run or changed, so a build that was asked for is printed too.
bool dry_run_print(struct options *options, const struct team *team, uint64_t seconds,
                   struct error *error);

#endif
