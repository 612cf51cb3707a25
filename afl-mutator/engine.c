#include "afl-mutator/engine.h"

#include "afl-mutator/queue.h"
#include "base/clock.h"
#include "base/hash.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEW_PERCENT = 5, // Of programs that owe nothing to their parent.
    SWEEP_PERCENT = 50,
    DEEP_PERCENT = 80, // Of programs in a deep turn that keep their calls.
    TRIES = 16,
};

static struct prog *load_partner(void *context)
{
    struct engine *engine = context;
    struct bytes bytes = engine->partner_bytes;
    return bytes.data && binary_decode(&engine->partner, bytes.data, bytes.size, NULL)
               ? &engine->partner
               : NULL;
}

static struct clues *load_clues(void *context)
{
    struct engine *engine = context;
    struct learner *learner = engine->learning.learner;
    if (!engine->has_clues) {
        if (engine->mutator.is_slow && !fairness_limit(&engine->fairness, true))
            return NULL;
        double start = clock_now();
        bool ran =
            learner_run(learner, &engine->parent, RUN_COMPARE, LEARNER_TIMEOUT_MS)->outcome !=
            OUTCOME_REFUSED;
        if (engine->mutator.is_slow)
            fairness_charge(&engine->fairness, clock_now() - start);
        clues_gather(&engine->clues, ran ? runner_comparisons(learner->runner) : NULL,
                     &engine->parent, &engine->rng);
    }
    engine->has_clues = true;
    return &engine->clues;
}

struct engine *engine_open(const char *dir, const char *out, uint64_t seed, struct error *error)
{
    struct engine *engine = memory_alloc(sizeof *engine);
    char *path = memory_format("%s/api.json", dir);
    engine->api = api_load(path, error);
    free(path);
    // The learner has its own stream, so that how much it is asked does not change the mutations.
    if (!engine->api || !samples_load(&engine->samples, dir, error) ||
        !learning_open(&engine->learning, engine->api, dir, out, ~seed, error)) {
        engine_close(engine);
        return NULL;
    }
    struct learner *learner = engine->learning.learner;
    if (out)
        backlog_open(&engine->backlog, out);
    engine->rng.state = seed;
    engine->fairness =
        (struct fairness){.needs = learner->needs, .shared = engine->learning.shared};
    engine->audit.learner = learner;
    engine->audit.prog.api = engine->api;
    engine->parent.api = engine->child.api = engine->partner.api = engine->api;
    engine->mutator = (struct mutator){
        .generator = {.prog = &engine->child,
                      .rules = learner->rules,
                      .rng = &engine->rng,
                      .pool = &learner->pool},
        .partner = load_partner,
        .clues = load_clues,
        .context = engine,
        .samples = &engine->samples,
    };
    return engine;
}

void engine_close(struct engine *engine)
{
    prog_free(&engine->parent);
    prog_free(&engine->child);
    prog_free(&engine->partner);
    buffer_free(&engine->parent_bytes);
    buffer_free(&engine->out);
    buffer_free(&engine->burst_parent);
    buffer_free(&engine->burst_partner);
    search_free(&engine->search);
    schedule_free(&engine->schedule);
    samples_free(&engine->samples);
    audit_close(&engine->audit);
    learning_close(&engine->learning);
    backlog_close(&engine->backlog);
    api_free(engine->api);
    free(engine);
}

static bool same_bytes(const struct buffer *buffer, struct bytes bytes)
{
    return buffer->size == bytes.size && buffer->data &&
           memcmp(buffer->data, bytes.data, bytes.size) == 0;
}

// AFL++ hands over the same parent hundreds of times in a row, so it is refined only once.
static void load_parent(struct engine *engine, struct bytes bytes)
{
    if (same_bytes(&engine->parent_bytes, bytes) &&
        engine->parent_version == engine->learning.learner->version)
        return;
    engine->has_clues = false;
    engine->parent_bytes.size = 0;
    buffer_append(&engine->parent_bytes, bytes.data, bytes.size);
    engine->parent_version = engine->learning.learner->version;
    struct generator generator = {
        .prog = &engine->parent, .rules = engine->learning.learner->rules, .rng = &engine->rng};
    engine->has_parent = prog_read(&engine->parent, "", bytes.data, bytes.size, NULL) &&
                         refine_track(&engine->parent, generator.rules);
    if (engine->has_parent)
        trial_by_coverage(engine->learning.learner, &engine->parent);
    engine->has_parent = engine->has_parent && refine(&generator);
}

// True once in 2^level times.
static bool passes(struct engine *engine, unsigned level)
{
    return level == 0 || rng_below(&engine->rng, 1U << level) == 0;
}

static bool mutate_parent(struct engine *engine)
{
    struct mutator *mutator = &engine->mutator;
    struct entry *entry = engine->schedule.current;
    if (engine->burst.length) {
        // Only the function that is sought may be tracked.
        mutator->ends_early = true;
        mutator->holds_calls = rng_percent(&engine->rng, 50);
        return engine->burst.appends ? mutate_aim(mutator, engine->burst.function)
                                     : mutate(mutator);
    }
    mutator->ends_early = entry && entry->ends_early;
    if (entry && entry->novelty == NOVELTY_EDGE && entry->swept < 2 * engine->api->function_count &&
        rng_percent(&engine->rng, SWEEP_PERCENT))
        return mutate_sweep(mutator, &entry->swept);
    mutator->holds_calls =
        (engine->turn.is_deep || mutator->is_slow) && rng_percent(&engine->rng, DEEP_PERCENT);
    return mutate(mutator);
}

static bool make_child(struct engine *engine, bool from_parent)
{
    const struct throttle *throttle = &engine->learning.throttle;
    unsigned passed = from_parent ? throttle_level(throttle, &engine->parent) : 0;
    if (from_parent)
        prog_copy(&engine->child, &engine->parent);
    // A parent may have no need of the call that is braked.
    if (!passes(engine, passed)) {
        from_parent =
            throttle_strip(throttle, &engine->child) && refine(&engine->mutator.generator);
        passed = 0;
    }
    if (!(from_parent ? mutate_parent(engine)
                      : mutate_generate(&engine->mutator,
                                        engine->burst.length ? engine->burst.function : NULL)))
        return false;
    unsigned level = throttle_level(throttle, &engine->child);
    return passes(engine, level - MIN_OF(level, passed)) &&
           !fairness_is_too_slow(&engine->fairness, &engine->child) &&
           binary_encode(&engine->child, &engine->out, NULL);
}

// For a program that is run as it is. `origin` goes into its name, if it is queued.
static struct bytes pass_on(struct engine *engine, const struct buffer *program, const char *origin)
{
    fairness_lift(&engine->fairness);
    engine->mutator.applied[0] = origin;
    engine->mutator.applied_count = 1;
    return (struct bytes){program->data, program->size};
}

static struct bytes run_submission(struct engine *engine, struct submission submission)
{
    buffer_free(&engine->out);
    engine->out = submission.program;
    if (submission.is_crash)
        engine->learning.shared->fatal_input = hash_bytes(engine->out.data, engine->out.size, 0);
    return pass_on(engine, &engine->out, submission.is_crash ? "confirm" : "pilot");
}

struct bytes engine_next(struct engine *engine, struct bytes parent, struct bytes partner,
                         size_t limit)
{
    struct submission submission;
    backlog_settle(&engine->backlog);
    audit_attend(&engine->audit, engine->sent_child ? &engine->child : NULL,
                 &engine->learning.shared->run);
    engine->sent_child = false;
    learning_attend(&engine->learning);
    queue_catch_up(engine);
    if (learning_take_submission(&engine->learning, &submission))
        return run_submission(engine, submission);
    const struct buffer *waiting = backlog_next(&engine->backlog);
    if (waiting)
        return pass_on(engine, waiting, "backlog");
    engine->partner_bytes = partner;
    parent = queue_choose_parent(engine, parent);
    load_parent(engine, parent);
    const struct burst *burst = &engine->burst;
    if (burst->length == 1 && burst->parent && !burst->appends && engine->has_parent)
        learning_offer(&engine->learning, &engine->parent);
    struct fairness *fairness = &engine->fairness;
    engine->mutator.is_slow =
        engine->has_parent && fairness_has_slow_target(fairness, &engine->parent);
    fairness_limit(fairness, engine->has_parent && fairness_is_slow(fairness, &engine->parent));
    for (int tries = 0; tries < TRIES; tries++) {
        bool from_parent = engine->has_parent && (!engine->burst.length || engine->burst.parent) &&
                           tries < TRIES / 2 && !rng_percent(&engine->rng, NEW_PERCENT);
        engine->sent_child = make_child(engine, from_parent) && engine->out.size <= limit &&
                             !same_bytes(&engine->out, parent);
        if (engine->sent_child)
            return (struct bytes){engine->out.data, engine->out.size};
    }
    // Giving nothing would make afl-fuzz spin, and deaf to its time limit.
    engine->mutator.applied_count = 0;
    return (struct bytes){engine->parent_bytes.data, engine->parent_bytes.size};
}
