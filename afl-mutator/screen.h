// Runs programs in the mutator's own harness, many at a time, and says what each covered. afl-fuzz
// then has to run only those that are new.
#ifndef AFL_MUTATOR_SCREEN_H
#define AFL_MUTATOR_SCREEN_H

#include "afl-mutator/frontier.h"
#include "learn/learner.h"

// Programs in their binary form, end to end. A zeroed lot is empty.
struct lot {
    struct buffer bytes;
    uint32_t count;
    uint32_t starts[BATCH_PROGRAMS + 1];
    uint32_t contexts[BATCH_PROGRAMS];
    bool is_costly; // As for a batch.
};

// What one program did.
struct sight {
    enum outcome outcome;
    enum result_class result;
    bool has_looped;
    uint64_t allocated;
    double seconds;
    struct glimpse tracked, others;
};

struct screen {
    struct frontier frontier;
    struct learner *learner;
    uint32_t map_size, slowdown;
    uint64_t slow_ms;          // What slow calls have taken, in all.
    struct shared_fault fault; // Of the latest program of a lot to have one.
    // Of the latest program that ran alone:
    double seconds;
    struct shared_fault lone_fault;
    uint8_t tracked_map[SHARED_MAP_SIZE], others_map[SHARED_MAP_SIZE];
};

struct screen *screen_open(struct learner *learner); // To be freed.

static inline struct word lot_program(const struct lot *lot, uint32_t i)
{
    return (struct word){lot->bytes.data + lot->starts[i], lot->starts[i + 1] - lot->starts[i]};
}

// There must be room for one more.
void lot_add(struct lot *lot, const struct buffer *program, uint32_t context);

// Runs one or more programs from `first` on, of which only the last can fault, and fills in their
// `sights`. Gives the number of the next. Slow calls are made until `slow_ms` reaches
// `slow_limit_ms`, or always if that is 0.
uint32_t screen_run(struct screen *screen, const struct lot *lot, uint32_t first,
                    uint32_t timeout_ms, uint64_t slow_limit_ms, struct sight *sights);
// Runs one program, with all its slow calls, and keeps its maps.
struct sight screen_alone(struct screen *screen, const struct buffer *program, uint32_t context,
                          uint32_t timeout_ms);

#endif
