// The mutator's whole state, and its work between AFL++'s hooks. It runs its programs itself, and
// gives afl-fuzz those that are new or that crash.
#ifndef AFL_MUTATOR_ENGINE_H
#define AFL_MUTATOR_ENGINE_H

#include "afl-mutator/audit.h"
#include "afl-mutator/fairness.h"
#include "afl-mutator/heat.h"
#include "afl-mutator/learning.h"
#include "afl-mutator/mutations/clues.h"
#include "afl-mutator/mutations/mutate.h"
#include "afl-mutator/oracles.h"
#include "afl-mutator/screen.h"
#include "afl-mutator/search.h"
#include "afl-mutator/text/study.h"
#include "prog/refine/shrink.h"
#include "protocol/backlog.h"

#define ENGINE_MOMENT 0.01 // Seconds for which afl-fuzz is kept from its signals and its screen.

// The most that a function's tracked calls have done.
struct standing {
    uint32_t edges;
    uint32_t extras; // Entries that added nothing to the library as a whole.
    // A bit for each `enum result_class` that it has given, and given where it worked or did not.
    uint8_t results, successes, failures;
    bool is_worker; // By its name.
};

struct engine {
    struct api *api;
    struct learning learning;
    struct screen *screen; // NULL outside afl-fuzz.
    struct rng rng;
    struct mutator mutator;
    struct samples samples;
    struct schedule schedule;
    const char *aim;            // As in protocol/aim.h, or NULL.
    struct standing *standings; // By context.
    uint32_t most_extras;       // Past these, an edge that is new only to its function is no find.
    struct heats heats;
    struct fairness fairness;
    struct audit audit;
    struct oracles oracles;
    struct search search;
    struct studies studies;

    struct backlog backlog;
    struct file_list unseen; // Entries that afl-fuzz started with, and that are yet to be welcomed.
    double welcome_seconds;  // Spent on those while it started.
    double next_welcome;
    struct table time_outs; // By fault signature.
    struct share generating, counts, long_runs, hangs, mending;

    struct prog parent, child, partner, setter, find;
    struct clues clues; // The parent's.
    struct lot lot;
    struct shrinker shrinker;
    struct buffer encoded;
    struct submission given; // The latest program for afl-fuzz.
};

// `dir` is the campaign folder, and `out` this instance's, or NULL outside afl-fuzz.
struct engine *engine_open(const char *dir, const char *out, uint64_t seed, struct error *error);
void engine_close(struct engine *engine);

// Fuzzes until there is a program for afl-fuzz, which is then in `given`. False if there is none
// after a moment.
bool engine_next(struct engine *engine);

#endif
