// One run of triage over a campaign's faults, whether they are programs or inputs of drivers. Runs
// take turns at the findings, so a second one waits.
#ifndef CLI_TRIAGE_RUN_H
#define CLI_TRIAGE_RUN_H

#include "campaign/saved.h"
#include "drivers/triage/docket.h"
#include "triage/triage.h"

struct triage_tally {
    size_t fresh;    // Faults that had not been examined,
    size_t harmless; // and those of them that did not fault.
};

// Set the first three, and zero the rest.
struct triage_run {
    struct campaign *campaign;
    struct triage_tally *tally;
    bool gives_way; // It stops taking faults once another run waits.

    struct arena arena;
    struct words named; // The ids of the findings that the user's programs came down to.
    int lock;
    struct archive archive;
    struct learner *learner;
    struct triage triage;
    struct docket docket;
    struct buffer bytes;
    double next_save;
};

// Waits for its turn, and tries each finding again. It must be closed whatever the outcome.
bool triage_run_open(struct triage_run *run, struct error *error);
// Takes a crash of each cause first, and then the rest. What is done is saved as it goes.
bool triage_run_take(struct triage_run *run, const struct saved_faults *faults,
                     struct error *error);
bool triage_run_is_in_the_way(const struct triage_run *run);
// Leaves `named`, and the arena that holds it, to the caller.
void triage_run_close(struct triage_run *run);

// Opens, takes and closes.
bool triage_run_all(struct triage_run *run, const struct saved_faults *faults, struct error *error);

#endif
