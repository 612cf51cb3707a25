// The part of `learn` that reads the library's source.
#ifndef CLI_ANALYSE_H
#define CLI_ANALYSE_H

#include "campaign/campaign.h"
#include "cli/cli.h"

// Does nothing without -p.
bool analyse_source(struct campaign *campaign, const struct options *options, struct error *error);

#endif
