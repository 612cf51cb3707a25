// Works out what a library demands of its caller, by running programs in a harness of its own.
#ifndef LEARN_LEARNER_H
#define LEARN_LEARNER_H

#include "learn/runner.h"
#include "prog/pool.h"

struct learner {
    struct api *api;
    char *dir;
    struct rules *rules;
    uint64_t version; // Goes up whenever the rules change.
    struct pool pool;
    struct rng rng;

    struct runner *runner;
    struct buffer encoded;
    struct table sightings; // By fault signature.
    struct arena arena;
    // Once the harness is lost or a file cannot be written, every run gives OUTCOME_REFUSED.
    bool failed;
    struct error failure;
};

enum {
    LEARNER_TIMEOUT_MS = 60, // For one program while fuzzing; a hang is confirmed with more.
};

// Loads the rules of the campaign in `dir`, and starts its harness.
struct learner *learner_open(struct api *api, const char *dir, uint64_t seed, struct error *error);
void learner_close(struct learner *learner);

// The result lasts until the next run.
const struct shared_run *learner_run(struct learner *learner, const struct prog *prog,
                                     unsigned flags);
const struct shared_run *learner_run_for(struct learner *learner, const struct prog *prog,
                                         unsigned flags, uint32_t timeout_ms);

#endif
