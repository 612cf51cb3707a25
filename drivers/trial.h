// One run of the drivers' harness, and what it reported.
#ifndef DRIVERS_TRIAL_H
#define DRIVERS_TRIAL_H

#include "base/process.h"
#include "protocol/driver.h"
#include "protocol/shared.h"

struct note {
    enum note_kind kind;
    uint32_t id;
    const uint8_t *data; // A NUL follows it.
    size_t size;
};

// A zeroed trial is empty.
struct trial {
    struct arena arena;
    struct note *notes;
    size_t count;
    unsigned passes;           // How often the test ended with no failure so far.
    const char *failure;       // The first failed check, or NULL.
    struct shared_fault fault; // Of no kind if there was none.
    const struct shared_frame *frames;
    size_t frame_count;
    uint32_t microseconds;
    int status;
    const char *last_words; // Of its standard error.
};

struct trial_plan {
    const char *dir;            // Of the harness.
    const struct buffer *input; // NULL to list the tests.
    const char *recording;      // A home, to have the constants noted; else NULL.
    unsigned milliseconds;
    bool twice;
    const char *profiles; // A folder for the counts of a coverage build, or NULL.
};

// Replaces the trial. False only when the harness cannot be run.
bool trial_run(struct trial *trial, const struct trial_plan *plan, struct error *error);
void trial_free(struct trial *trial);
// NULL if there is none.
const struct note *trial_find(const struct trial *trial, enum note_kind kind, uint32_t id);
// Why a test that did not pass did not, as a clause.
const char *trial_explain(const struct trial *trial, struct arena *arena);

#endif
