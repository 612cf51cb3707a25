// What a campaign lets through its sandbox, and the reads that the sandbox denied.
#ifndef CAMPAIGN_ALLOW_H
#define CAMPAIGN_ALLOW_H

#include "base/error.h"
#include "base/words.h"

struct allowance {
    struct words variables, readable;
};

// Call the first before a verb and the second after it. The first keeps the allowance in the
// campaign folder, or in a dry run prints how to, and has every later harness report what it is
// denied.
bool allow_begin(struct arena *arena, const char *dir, const struct allowance *allowance,
                 bool is_dry_run, struct error *error);
void allow_end(const char *dir);
// Names the paths that were denied since it was last called.
void allow_print_denied(void);

#endif
