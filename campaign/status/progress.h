// What `fuzz` shows while it runs: on a terminal one block that is drawn over, else plain lines.
#ifndef CAMPAIGN_STATUS_PROGRESS_H
#define CAMPAIGN_STATUS_PROGRESS_H

#include "campaign/status/live_stats.h"

struct progress {
    struct stats_reader reader;
    bool on_terminal;
    double due;      // In seconds since fuzzing began.
    unsigned height; // Of the block on the terminal.
};

void progress_open(struct progress *progress, const struct campaign *campaign);
// Shows the campaign, if it is time to.
void progress_update(struct progress *progress, double elapsed);
void progress_close(struct progress *progress);

#endif
