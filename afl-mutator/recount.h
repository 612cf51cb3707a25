// Adds the programs that the mutator runs by itself to afl-fuzz's count of executions, so that its
// screen, its files and its tools all give the true figure.
//
// AFL++ has no hook for that, and the layout of its state differs between versions. So the counter
// is found by watching: it is the one word near the start of the state that rises by one with each
// program that afl-fuzz is given.
#ifndef AFL_MUTATOR_RECOUNT_H
#define AFL_MUTATOR_RECOUNT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    RECOUNT_WORDS = 64,
};

// It starts as `{.state = afl}`, where `afl` is what afl_custom_init was given.
struct recount {
    uint64_t *state;
    uint64_t *counter; // NULL until it is found.
    uint64_t before[RECOUNT_WORDS];
    uint32_t rises[RECOUNT_WORDS];
    uint32_t looks;
};

// Call it before each program. True while it is still looking, and afl-fuzz must be given programs
// that it runs just once.
bool recount_seek(struct recount *recount);
void recount_add(const struct recount *recount, int64_t programs);

#endif
