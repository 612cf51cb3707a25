// From the faulting inputs of drivers to findings.
#ifndef DRIVERS_DOCKET_H
#define DRIVERS_DOCKET_H

#include "drivers/judge.h"
#include "triage/triage.h"

struct docket {
    struct workshop workshop;
    struct hearing hearing;
    struct findings *findings;
    struct ledger ledger;
    struct table looks; // How often each cause has been judged, by its id.
};

// Loads the findings so far into `findings`, and tries each again, as it may be gone. The docket
// must be closed whatever the outcome.
bool docket_open(struct docket *docket, struct suite *suite, const char *dir,
                 struct findings *findings, struct error *error);
// As triage_program does.
enum triage_status docket_take(struct docket *docket, const char *path, struct finding **finding,
                               bool *is_new, struct error *error);
bool docket_finish(struct docket *docket, struct error *error);
void docket_close(struct docket *docket);

#endif
