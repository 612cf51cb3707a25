// From a campaign's saved faults to findings, for programs and drivers alike. Triages take turns at
// the findings, so a second one waits.
#ifndef TRIAGE_TRIAGE_H
#define TRIAGE_TRIAGE_H

#include "triage/ops.h"

struct saved_faults {
    struct saved_fault *items;
    size_t count;
};

struct triage_tally {
    size_t fresh;       // Faults that had not been examined,
    size_t harmless;    // and those of them that did not fault.
    struct words named; // The ids of the findings that the user's own inputs came down to.
    struct arena arena; // Holds those.
};

// Set the first two, and zero the rest.
struct triage {
    struct triage_tally *tally;
    bool gives_way; // It stops taking faults once another triage waits.

    const struct triage_ops *ops; // Set with `state` once it is open, by the kind of input.
    void *state;
    struct arena arena;
    int lock;
    struct archive archive;
    struct table groups;
    struct buffer bytes;
    double next_save;
};

// Waits for its turn at the campaign in `dir`. It must be closed whatever the outcome.
bool triage_open(struct triage *triage, const char *dir, struct error *error);
// Tries each finding again.
bool triage_recheck(struct triage *triage, struct error *error);
// Takes a crash of each cause first, and then the rest. What is done is saved as it goes.
bool triage_take(struct triage *triage, const struct saved_faults *faults, struct error *error);
bool triage_is_in_the_way(const struct triage *triage);
void triage_close(struct triage *triage);

#endif
