// From the faulting inputs of drivers to findings.
#ifndef DRIVERS_TRIAGE_DOCKET_H
#define DRIVERS_TRIAGE_DOCKET_H

#include "drivers/triage/judge.h"
#include "triage/archive.h"

struct docket {
    struct driver_build build;
    struct hearing hearing;
    struct archive *archive;
    struct recipe tested; // Only the libraries that a report names.
    struct table looks;   // How often each cause has been judged, by its id.
};

// The docket must be closed whatever the outcome.
bool docket_open(struct docket *docket, struct archive *archive, struct suite *suite,
                 struct error *error);
// As recheck_finding and triage_program do.
bool docket_recheck(struct docket *docket, struct finding *finding, struct error *error);
enum triage_status docket_take(struct docket *docket, const struct suspect *suspect,
                               const struct buffer *bytes, struct finding **finding,
                               struct error *error);
void docket_close(struct docket *docket);

#endif
