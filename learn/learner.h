// Works out what a library demands of its caller, by running programs in a harness of its own.
#ifndef LEARN_LEARNER_H
#define LEARN_LEARNER_H

#include "learn/rule_history.h"
#include "learn/vouch.h"
#include "prog/generate/pool.h"
#include "runner/needs.h"
#include "runner/runner.h"

struct learner {
    struct api *api;
    char *dir;
    struct rules *rules;
    uint64_t version; // Goes up whenever the rules change.
    uint64_t saved_version;
    struct rule_history saved;     // That version's, to tell our changes from others'.
    uint64_t saved_stamp;          // Of the files that they were then in step with.
    const char *instance;          // The folder of this instance of afl-fuzz, or NULL.
    uint32_t rechecked, untangled; // Which rule is to be broken next.
    bool is_early;         // So much is yet to be learned that no fault is called unexplained.
    enum rule_basis basis; // Of the rules that are taught from now on.
    struct pool pool;
    struct rng rng;

    struct runner *runner;
    unsigned run_flags;        // Added to those of every run.
    struct needs *needs;       // The runner's.
    struct needs *other_needs; // Kept equal to those, for another harness; or NULL.
    struct table measurements; // By function.
    // What measuring has cost in vain, since the learner was opened.
    double opened, wasted_seconds;
    uint32_t endless_calls;
    struct buffer encoded;
    struct table sightings; // By fault signature.
    struct table unsized;   // Arguments for which a call's result has proved too small.
    struct table wrapped;   // Integers that probe_wrapping has tried.
    struct table suited;    // Pairs of an argument and an initialiser that it has worked after.
    struct table spoilers;  // By fault signature: the one earlier call's function that it needs.
    struct table tallies;   // What each rule on trial has cost.
    struct vouch vouch;
    struct care *surveyed_care; // NULL until it is asked for.
    struct arena arena;
    // Once the harness is lost or a file cannot be written, every run gives OUTCOME_REFUSED.
    bool failed;
    struct error failure;
};

// Each limit grows by what the program's calls are known to need.
enum {
    LEARNER_PROBE_MS = 20,   // For one experiment.
    LEARNER_TIMEOUT_MS = 40, // For one program while fuzzing; a hang is confirmed with more.
};

// Loads the rules of the campaign in `dir`, and starts its harness.
struct learner *learner_open(struct api *api, const char *dir, uint64_t seed, struct error *error);
void learner_close(struct learner *learner);

// False, with its failure as the error, once it has failed.
static inline bool learner_works(const struct learner *learner, struct error *error)
{
    return !learner->failed || error_set(error, "%s", learner->failure.text);
}

// As runner_run, but never NULL, and with `run_flags` added. A program that runs out of time or
// memory has its functions measured, if they have not been, and runs again. With RUN_MEASURE or
// RUN_SCREEN, it runs once and just as asked.
const struct shared_run *learner_run(struct learner *learner, const struct prog *prog,
                                     unsigned flags, uint32_t timeout_ms);

static inline bool learner_ran_out(const struct shared_run *run)
{
    return run->outcome == OUTCOME_FAULT && fault_kind_has(run->fault.kind, FAULT_IS_OUR_LIMIT);
}

// The hit counts of the latest run in the context of a function: one for each of `*count` edges.
const uint8_t *learner_edges(const struct learner *learner, const struct function *function,
                             uint32_t *count);
// A hash of which of those edges it covered, however often. It is never 0.
uint64_t learner_route(const struct learner *learner, const struct function *function);

#endif
