// Cuts from the trace the small program that leads up to one call.
#ifndef LEARN_RECORD_CUT_H
#define LEARN_RECORD_CUT_H

#include "learn/record/trace.h"

enum {
    CUT_WHOLE = 4, // The extent that has every call that changed an argument. With 0 it has none.
};

struct cut {
    unsigned extent;
    struct prog prog;
    const struct note **notes; // By the index of the statement; NULL for those that are new.
    bool has_flow; // It takes a buffer or a number from a call, where it could be plain.
};

// A zeroed cutter needs only its trace.
struct cutter {
    struct trace *trace;
    struct arena scratch;
    uint32_t serial;
};

// If `is_plain`, buffers and numbers that came from calls become constants, which can be mutated.
// The extent is lowered as far as it must be. False if even the calls that make the target's
// arguments are too many.
bool cut_program(struct cutter *cutter, struct stmt *target, bool is_plain, unsigned extent,
                 struct cut *cut);

#endif
