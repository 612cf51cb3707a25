// Findings as SARIF 2.1.0, in the shape that GitHub's code scanning asks for.
#ifndef TRIAGE_SARIF_H
#define TRIAGE_SARIF_H

#include "triage/finding.h"

struct sarif_job {
    const char *dir;  // The campaign's.
    const char *root; // Paths are given from this folder.
    const char *version;
    struct findings findings; // Those to write.
    const struct words *known;
    bool is_complete; // The run did not fail, and no fault is unexamined.
};

// Misuse is left out, as it is no matter for the library.
bool sarif_write(const struct sarif_job *job, const char *path, struct error *error);

#endif
