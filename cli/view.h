// What `fuzz` shows while it runs: on a terminal one block that is drawn over, else plain lines.
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "cli/glance.h"

struct view {
    struct glancer glancer;
    bool on_terminal;
    double due;      // In seconds since fuzzing began.
    unsigned height; // Of the block on the terminal.
};

void view_open(struct view *view, const struct campaign *campaign);
// Shows the campaign, if it is time to.
void view_update(struct view *view, double elapsed);
void view_close(struct view *view);

#endif
