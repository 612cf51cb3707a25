// The pilot phase: visits every function, finds a program in which it works, and probes its rules.
// It goes one short step at a time, so that it can run inside afl-fuzz, and stop and go on later.
#ifndef LEARN_PILOT_H
#define LEARN_PILOT_H

#include "learn/learner.h"

struct pilot;

enum {
    // Saving takes longer with more rules, so work goes on this many times as long between saves.
    PILOT_SAVE_REST = 20,
};

// `offer` gets the seeds, each under a name that stays the same from run to run.
struct pilot_sink {
    void (*offer)(void *context, const char *name, const struct prog *prog);
    void *context;
};

// Takes up where `dir`/pilot.json says that the last one stopped, unless `afresh`.
struct pilot *pilot_open(struct learner *learner, struct pilot_sink sink, bool afresh,
                         struct error *error);
// Saves the progress and the rules.
void pilot_save(struct pilot *pilot);
void pilot_close(struct pilot *pilot);

struct pilot_progress {
    uint32_t done, total; // In steps.
    uint32_t reached;     // Functions for which a call that works was found.
    const char *function; // The next to be visited.
};

struct pilot_progress pilot_progress(const struct pilot *pilot);
// Takes the next step, in about `seconds` at most. False when there is none left.
bool pilot_step(struct pilot *pilot, double seconds);

#endif
