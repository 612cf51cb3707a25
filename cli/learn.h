// Running the pilot phase, for `learn` and for `fuzz`.
#ifndef CLI_LEARN_H
#define CLI_LEARN_H

#include "campaign/campaign.h"
#include "cli/cli.h"

enum pilot_mode {
    PILOT_AFRESH,     // Every step, also those taken before.
    PILOT_HEAD_START, // The next steps, before it goes on inside afl-fuzz.
    PILOT_ASIDE,      // The next steps, leaving standard output to another verb.
};

// Takes the pilot's steps for at most `seconds` (0 for no limit). What is left over is done later,
// inside afl-fuzz.
bool learn_pilot(struct campaign *campaign, const struct options *options, enum pilot_mode mode,
                 double seconds, struct error *error);
// Opens a campaign, once it is built afresh if need be, and has had its pilot for at most
// `seconds`. The campaign must be zeroed before, and closed after, whatever the outcome.
bool learn_prepare(struct options *options, struct campaign *campaign, double seconds,
                   bool takes_drivers, struct error *error);

#endif
