// What `fuzz` shows while it runs: on a terminal one block that is drawn over, else plain lines.
#ifndef CAMPAIGN_AFL_VIEW_H
#define CAMPAIGN_AFL_VIEW_H

#include "campaign/afl/live_stats.h"

struct view {
    struct stats_reader stats_reader;
    bool on_terminal;
    double due;      // In seconds since fuzzing began.
    unsigned height; // Of the block on the terminal.
};

void view_open(struct view *view, const struct campaign *campaign);
// Shows the campaign, if it is time to.
void view_update(struct view *view, double elapsed);
void view_close(struct view *view);

#endif
