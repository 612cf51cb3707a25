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

// Its reader must be closed.
struct progress progress_start(struct campaign *campaign);
// Shows the campaign, if it is time to.
void progress_update(struct progress *progress, double elapsed);

#endif
