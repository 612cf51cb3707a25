// Replays the programs that are cut from a trace, and keeps those that run cleanly and add
// something.
#ifndef LEARN_RECORD_FILTER_H
#define LEARN_RECORD_FILTER_H

#include "learn/learner.h"
#include "learn/record/cut.h"

enum fate {
    // These replay cleanly.
    FATE_KEPT,
    FATE_REDUNDANT,
    FATE_SLOW,
    // These do not.
    FATE_TOO_LARGE,
    FATE_FAULTS,
    FATE_FAILS,
    FATE_ENDS,
    FATES,
};

struct filter_sink {
    void (*keep)(void *context, const struct prog *prog);
    // Each program that does not replay cleanly, with how it ended; `run` is NULL if it is too
    // large.
    void (*reject)(void *context, const struct prog *prog, const struct shared_run *run);
    void *context;
};

// Counts the distinct programs in `fates`. The kept ones teach the learner.
void filter_trace(struct learner *learner, struct trace *trace, struct filter_sink sink,
                  unsigned fates[FATES]);

#endif
