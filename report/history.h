// How a campaign went over time, from what its instances of afl-fuzz left in the output folder.
// Time is that spent fuzzing: a resumed run goes on from where the one before it stopped.
#ifndef REPORT_HISTORY_H
#define REPORT_HISTORY_H

#include "base/file.h"
#include "report/plot.h"

struct history {
    struct plot entries;    // Of the map in use: a series for each instance that recorded any.
    struct file_list queue; // Of all instances, in the order in which the programs were found,
    double *found;          // and when, in seconds.
    double seconds;         // The latest time in any of these.
};

// It is safe while afl-fuzz runs. What is missing or cannot be understood is left out.
struct history history_read(const char *out, struct arena *arena);

#endif
