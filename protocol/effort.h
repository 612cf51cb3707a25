// What one instance of afl-fuzz has done since it was last started. Its mutator keeps this in a
// file, by which `fuzz` tells a run that found nothing from one that never looked.
#ifndef PROTOCOL_EFFORT_H
#define PROTOCOL_EFFORT_H

#include "base/error.h"
#include "protocol/shared.h"

#define EFFORT_FILE "callfuzz_effort.json" // In an instance's folder.

struct effort {
    uint64_t made;               // Programs that the mutator gave to afl-fuzz.
    uint64_t outcomes[OUTCOMES]; // Of all that afl-fuzz ran, also while it started.
    double seconds;              // Since the first was made.
    double pilot_seconds;        // The pilot's part of those.
};

bool effort_save(const struct effort *effort, const char *instance, struct error *error);
// Whether an instance is past its start, and fuzzes.
bool effort_has_begun(const char *instance);
// Adds an instance's figures to `sum`. A missing or damaged file has none.
void effort_add(struct effort *sum, const char *instance);

#endif
