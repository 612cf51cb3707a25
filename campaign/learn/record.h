// Runs a test with its calls recorded, and keeps the programs that are cut from them as seeds.
#ifndef CAMPAIGN_LEARN_RECORD_H
#define CAMPAIGN_LEARN_RECORD_H

#include "base/process.h"
#include "campaign/campaign.h"
#include "learn/record/filter.h"

#define REJECTED_FOLDER "seeds-not-replayed"

// Set the first two, and zero the rest. The trace and the learner must be released afterwards.
struct recording {
    struct campaign *campaign;
    struct command command;
    int status;     // The command's.
    bool is_silent; // It has made no call.
    struct learner *learner;
    struct trace trace;
    struct filter_counts programs;
    unsigned rejects;
};

bool learn_from_test(struct recording *recording, struct error *error);

#endif
