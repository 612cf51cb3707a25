// One run of `fuzz`: does what is missing, checks that the campaign can work, and runs afl-fuzz.
#ifndef CAMPAIGN_FUZZ_FUZZ_H
#define CAMPAIGN_FUZZ_FUZZ_H

#include "campaign/afl/command.h"
#include "campaign/aim/aim.h"
#include "campaign/fuzz/summary.h"

struct fuzz {
    struct arena *arena;
    const char *dir;
    struct request request;
    struct afl_settings afl;
    struct team team;
    uint64_t seconds;                // For the whole run; 0 for no limit.
    struct words dictionaries, data; // These are copied into the campaign, so later runs have them.
    const char *revision;            // Or NULL.
    struct changes changes;          // Since then, to aim at.
    bool puts_off_triage;

    // The rest starts as zero.
    double start;
    double deadline; // When the last triage is to be over; 0 for no limit.
    struct campaign campaign;
    struct words instances; // The folders of the team, once the campaign is open.
    struct summary summary;
    struct aim aim;
    bool was_stopped; // Before its time.
};

// The campaign must be closed whatever the outcome.
bool fuzz_run(struct fuzz *fuzz, struct error *error);

#endif
