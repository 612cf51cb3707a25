// Runs a program on two builds of a library, and says where they differ.
#ifndef CAMPAIGN_DIFF_BUILDS_H
#define CAMPAIGN_DIFF_BUILDS_H

#include "runner/compare.h"
#include "runner/runner.h"

// The campaign's comes first. It starts zeroed, and must be closed whatever the outcome.
struct builds {
    struct runner *runners[2];
    struct runner *controls[2];       // The same harnesses, at other addresses.
    const struct shared_run *runs[2]; // The latest.
    bool failed;
    struct error failure;
};

bool builds_open(struct builds *builds, const char *const harnesses[2], struct error *error);
void builds_close(struct builds *builds);

// There is no difference where each build also differs from itself, as by an address, an
// uninitialised value or a stray read. `is_thorough` looks harder for those.
struct difference builds_compare(struct builds *builds, const struct prog *prog, bool is_thorough);
// Appends a sentence for the latest difference.
void builds_describe(const struct builds *builds, const struct difference *difference,
                     struct buffer *out);

#endif
