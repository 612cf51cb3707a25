// The programs that wait to be given to afl-fuzz.
#ifndef AFL_MUTATOR_OUTBOX_H
#define AFL_MUTATOR_OUTBOX_H

#include "base/buffer.h"
#include "prog/prog.h"

enum {
    ORIGIN_SIZE = 64,
};

struct submission {
    struct buffer program;
    char origin[ORIGIN_SIZE]; // For its name in the queue.
    bool is_crash;            // Its fault is to kill the harness.
};

// A zeroed outbox is empty.
struct outbox {
    struct submission *items;
    size_t count;
};

void outbox_free(struct outbox *outbox);
void outbox_add(struct outbox *outbox, const struct prog *prog, const char *origin, bool is_crash);
// Moves the latest, if there is one, to `*submission`, whose old program it frees.
bool outbox_take(struct outbox *outbox, struct submission *submission);

#endif
