// A campaign whose library is built from a project's source.
#ifndef CAMPAIGN_PROJECT_SETUP_H
#define CAMPAIGN_PROJECT_SETUP_H

#include "campaign/campaign.h"
#include "project/step.h"

// Set the project's arena, and zero the rest.
struct setup {
    struct project project;
    struct request requests[VARIANTS]; // For each that is built.
    bool is_built[VARIANTS], has_failed[VARIANTS];
    bool has_lacked_room; // An optional step has failed on a full disk.
};

// Makes the campaign in `dir` that of the project in `folder`, with these settings.
bool setup_begin(struct setup *setup, const char *dir, const char *folder,
                 const struct words *configure, const struct request *given, struct error *error);
// Goes on with the project that the campaign has.
bool setup_resume(struct setup *setup, const char *dir, struct error *error);
// Both of those build the sanitised variant. Another is optional: this warns if it fails, and gives
// NULL.
const struct request *setup_try(struct setup *setup, enum variant variant);

// Warns that an optional step has failed. `loss` leads up to the reason.
void setup_do_without(struct setup *setup, const char *loss, const struct error *why);
// For a verb other than `fuzz`: brings the project's build and the campaign up to date, unless
// another callfuzz is at work on them.
bool setup_refresh(const char *dir, struct error *error);

#endif
