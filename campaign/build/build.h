// Building a campaign of either kind, and building it again when it is stale.
#ifndef CAMPAIGN_BUILD_BUILD_H
#define CAMPAIGN_BUILD_BUILD_H

#include "campaign/campaign.h"

#include <stdio.h>

// programs.c

// Whether anything is set that says what to build.
bool build_is_requested(const struct request *request);
// Says on `out` what it has built.
bool build_programs(const char *dir, const struct request *request, FILE *out, struct error *error);
bool build_programs_again(const char *dir, const struct recipe *last, struct error *error);
// The feedback that such a build would have. False if it would fail before that.
bool build_foresee(const struct request *request, struct feedback *feedback, struct error *error);

// drivers.c

// Set the first three, and `suite.checks`. The suite must be freed whatever the outcome.
struct synthesis {
    struct request request;
    const char *commands; // The path of compile_commands.json.
    struct words sources;
    struct suite suite;
    bool has_run;        // The tests have, so each that is left out has its reason.
    const char *warning; // Or NULL.
    double building;     // Seconds.
};

bool build_drivers(const char *dir, struct synthesis *synthesis, struct error *error);
// Links the harness again. Unless only libraries have changed, the tests are compiled again first.
bool build_drivers_again(const char *dir, const struct recipe *last, struct error *error);

// refresh.c

// Builds a campaign again if it has moved with its project, or if a header, a library or callfuzz
// has changed, and says so on standard error. False if that leaves the harness with another library
// than the present one. Either way, nothing else replaces the harness while this process runs.
bool build_refresh(const char *dir, struct error *error);
// The same, but it is also built if the request is for another build than its last.
bool build_if_stale(const char *dir, const struct request *request, struct error *error);

#endif
