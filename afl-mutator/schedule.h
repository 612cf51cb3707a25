// How long a turn each queue entry gets, once AFL++ has picked it. Contexts make many entries that
// are new to AFL++ but run no new code, so the turns go by what an entry added to the library as a
// whole, and by what its last turn found.
//
// CmpLog takes many turns' time for each entry that it sees first, and would fill a short campaign.
// It cannot be skipped, so the turn after it is drawn out, and shared with other entries as guests.
#ifndef AFL_MUTATOR_SCHEDULE_H
#define AFL_MUTATOR_SCHEDULE_H

#include "base/memory.h"
#include "base/rng.h"
#include "base/table.h"
#include "runner/runner.h"

// What an entry added, whichever function ran it.
enum novelty {
    NOVELTY_NONE,
    NOVELTY_COUNT, // An edge ran another number of times.
    NOVELTY_EDGE,
    NOVELTIES,
};

struct entry {
    const char *path;
    enum novelty novelty;
    double seconds;         // For one execution.
    const uint8_t *trimmed; // Its program, once it has been a guest.
    size_t trimmed_size;
    bool ends_early;
    bool is_slow;   // It calls a function that is.
    uint32_t swept; // The cursor of mutate_sweep.
    uint32_t turns;
    uint32_t finds, data_finds; // Of new edges, in its latest turn; those made by data alone.
};

// A zeroed schedule is empty.
struct schedule {
    struct arena arena;
    struct table entries; // By file name.
    struct entry **list;
    uint32_t count;
    uint8_t *seen; // For each edge, a bit for each class of hit count.
    struct entry *current;
    double planned_seconds, planned_runs; // Of recent turns.
};

struct turn {
    uint32_t length;
    bool is_deep; // Its calls are to be held fixed.
};

void schedule_free(struct schedule *schedule);
// Takes in the map of a new entry.
enum novelty schedule_weigh(struct schedule *schedule, struct runner_map map);
struct entry *schedule_add(struct schedule *schedule, const char *path, enum novelty novelty,
                           double seconds);
// NULL if it has not been added.
struct entry *schedule_find(const struct schedule *schedule, const char *path);
// Notes that the current entry's turn gave `child`.
void schedule_credit(struct schedule *schedule, struct entry *child, bool by_data);
// Starts a turn of the current entry.
struct turn schedule_turn(struct schedule *schedule);
// How many more executions AFL++ is to give, when it has just spent so long on CmpLog.
uint32_t schedule_repay(const struct schedule *schedule, double seconds);
// Makes an entry that deserves a turn the current one, and gives it.
struct entry *schedule_invite(struct schedule *schedule, struct rng *rng);

#endif
