// What `-x` and `--data` supply. It is copied into the campaign, so later runs have it too.
#ifndef CLI_SUPPLIES_H
#define CLI_SUPPLIES_H

#include "campaign/campaign.h"
#include "cli/cli.h"

// Says how much it took.
bool supplies_take(struct campaign *campaign, const struct options *options, struct error *error);
// Prints the commands that would copy the samples into `dir`, each followed by `&&`.
void supplies_print_copies(struct options *options, const char *dir);

#endif
