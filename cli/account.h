// How `triage` and `fuzz` end: the account of a campaign's findings, and the exit status.
#ifndef CLI_ACCOUNT_H
#define CLI_ACCOUNT_H

#include "cli/cli.h"

// Whether --fail-on, --known and --sarif can be followed. It reads the known ids.
bool account_check_options(struct options *options, struct error *error);

struct closing {
    double deadline; // A time of clock_now, or 0 for none.
    json_t *list;    // Gets what `triage --json` prints, unless it is NULL.
    bool has_failed; // The run before it has, so its findings are not all that there are.
    bool is_brief;   // Only what makes the verb fail is printed in full.
};

// Takes the faults that are left, and prints the findings. With a fault unexamined, the status is
// never EXIT_DONE.
enum exit_status account_give(struct campaign *campaign, const struct options *options,
                              struct closing closing, struct error *error);

#endif
