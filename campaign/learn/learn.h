// Learning a campaign's rules outside afl-fuzz: by the pilot, and from the source.
#ifndef CAMPAIGN_LEARN_LEARN_H
#define CAMPAIGN_LEARN_LEARN_H

#include "campaign/campaign.h"

enum pilot_mode {
    PILOT_AFRESH,     // Every step, also those taken before.
    PILOT_HEAD_START, // The next steps, before it goes on inside afl-fuzz.
    PILOT_ASIDE,      // The next steps, leaving standard output to another verb.
};

// Takes the pilot's steps for at most `seconds` (0 for no limit). What is left over is done later,
// inside afl-fuzz. `seed` is a whole number, or NULL.
bool learn_pilot(struct campaign *campaign, const char *seed, enum pilot_mode mode, double seconds,
                 struct error *error);
// Opens a campaign, once it is built afresh if need be, and has had its pilot for at most
// `seconds`. The campaign must be zeroed before, and closed after, whatever the outcome.
bool learn_prepare(const char *dir, struct campaign *campaign, double seconds, bool takes_drivers,
                   struct error *error);

// Takes the paths of a compile_commands.json, and of other libraries' attributes.json.
bool learn_from_source(struct campaign *campaign, const char *commands,
                       const struct words *attributes, struct error *error);

#endif
