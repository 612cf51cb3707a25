// Running the pilot phase, for `learn` and for `fuzz`.
#ifndef CLI_LEARN_H
#define CLI_LEARN_H

#include "cli/campaign.h"
#include "cli/cli.h"

// Takes the pilot's remaining steps, or all of them if `afresh`, for at most `seconds` (0 for no
// limit). What is left over is done later, inside afl-fuzz.
bool learn_pilot(struct campaign *campaign, const struct options *options, bool afresh,
                 double seconds, struct error *error);

#endif
