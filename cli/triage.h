// Triage of a campaign, for `triage` and for the end of `fuzz`.
#ifndef CLI_TRIAGE_H
#define CLI_TRIAGE_H

#include "cli/campaign.h"
#include "cli/cli.h"

// Handles the programs that `options` names, or else all the campaign's faults, and prints the
// findings: with `brief`, only the bugs in full.
enum exit_status triage_campaign(struct campaign *campaign, const struct options *options,
                                 bool brief, struct error *error);

#endif
