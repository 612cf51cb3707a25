// Replays the programs that are cut from a trace, and keeps those that run cleanly and add
// something.
#ifndef LEARN_RECORD_FILTER_H
#define LEARN_RECORD_FILTER_H

#include "learn/learner.h"
#include "learn/record/cut.h"

// Of distinct programs. Each counts a part of the one before.
struct filter_counts {
    unsigned cut, clean, kept;
};

struct filter_sink {
    void (*keep)(void *context, const struct prog *prog);
    // Each program that does not replay cleanly, with how it ended; `run` is NULL if it is too
    // large.
    void (*reject)(void *context, const struct prog *prog, const struct shared_run *run);
    void *context;
};

// Gives each recorded call its fate. The programs that are kept teach the learner.
struct filter_counts filter_trace(struct learner *learner, struct trace *trace,
                                  struct filter_sink sink);

#endif
