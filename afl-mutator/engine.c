#include "afl-mutator/engine.h"

#include "base/hash.h"
#include "learn/examine.h"
#include "learn/harvest.h"
#include "prog/binary.h"
#include "prog/refine.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEW_PERCENT = 5, // Of programs that owe nothing to their parent.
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

struct engine *engine_open(const char *dir, uint64_t seed, struct error *error)
{
    struct engine *engine = memory_alloc(sizeof *engine);
    char *path = memory_format("%s/api.json", dir);
    engine->api = api_load(path, error);
    free(path);
    // The learner has its own stream, so that how much it is asked does not change the mutations.
    if (engine->api)
        engine->learner = learner_open(engine->api, dir, ~seed, error);
    if (engine->learner)
        engine->shared = runner_make_shared(&engine->shared_fd, error);
    if (!engine->shared) {
        engine_close(engine);
        return NULL;
    }
    engine->shared->timeout_ms = LEARNER_TIMEOUT_MS;
    engine->rng.state = seed;
    engine->parent.api = engine->child.api = engine->partner.api = engine->scratch.api =
        engine->api;
    engine->mutator = (struct mutator){
        .generator = {.prog = &engine->child,
                      .rules = engine->learner->rules,
                      .rng = &engine->rng,
                      .pool = &engine->learner->pool},
        .partner = load_partner,
        .context = engine,
    };
    return engine;
}

void engine_close(struct engine *engine)
{
    if (engine->shared)
        runner_free_shared(engine->shared, engine->shared_fd);
    while (engine->fatal_count > 0)
        buffer_free(&engine->fatal[--engine->fatal_count]);
    free(engine->fatal);
    prog_free(&engine->parent);
    prog_free(&engine->child);
    prog_free(&engine->partner);
    prog_free(&engine->scratch);
    buffer_free(&engine->parent_bytes);
    buffer_free(&engine->out);
    shrink_free(&engine->shrinker);
    learner_close(engine->learner);
    api_free(engine->api);
    free(engine);
}

// Examines the fault of the program in `scratch`.
static void examine(struct engine *engine, const struct shared_fault *fault)
{
    struct buffer program = {0};
    if (!examine_fault(engine->learner, &engine->scratch, fault) ||
        !binary_encode(&engine->scratch, &program, NULL)) {
        buffer_free(&program);
        return;
    }
    engine->fatal = memory_resize(engine->fatal, (engine->fatal_count + 1) * sizeof *engine->fatal);
    engine->fatal[engine->fatal_count++] = program;
}

static void examine_held_faults(struct engine *engine)
{
    const struct shared *shared = engine->shared;
    uint64_t count = shared->held_count;
    // More can pile up during AFL++'s own stages than the harness has room for.
    if (count - engine->faults_seen > SHARED_FAULTS)
        engine->faults_seen = count - MIN_OF(count, SHARED_FAULTS);
    for (; engine->faults_seen < count; engine->faults_seen++) {
        const struct shared_input *input = &shared->held[engine->faults_seen % SHARED_FAULTS].input;
        struct shared_fault fault;
        runner_copy_fault(&fault, &shared->held[engine->faults_seen % SHARED_FAULTS].fault);
        if (binary_decode(&engine->scratch, input->data, MIN_OF(input->size, sizeof input->data),
                          NULL))
            examine(engine, &fault);
    }
}

void engine_welcome(struct engine *engine, const char *path)
{
    if (!prog_load(&engine->scratch, path, NULL))
        return;
    const struct shared_run *run = learner_run(engine->learner, &engine->scratch, RUN_OBSERVE);
    if (run->outcome != OUTCOME_FAULT) {
        harvest_arguments(engine->learner, &engine->scratch, run);
        return;
    }
    struct shared_fault fault = run->fault;
    examine(engine, &fault);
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
        engine->parent_version == engine->learner->version)
        return;
    engine->parent_bytes.size = 0;
    buffer_append(&engine->parent_bytes, bytes.data, bytes.size);
    engine->parent_version = engine->learner->version;
    struct generator generator = {
        .prog = &engine->parent, .rules = engine->learner->rules, .rng = &engine->rng};
    engine->has_parent = prog_read(&engine->parent, "", bytes.data, bytes.size, NULL) &&
                         refine_track(&engine->parent, generator.rules) && refine(&generator);
}

static bool make_child(struct engine *engine, bool from_parent)
{
    if (from_parent)
        prog_copy(&engine->child, &engine->parent);
    return (from_parent ? mutate(&engine->mutator) : mutate_generate(&engine->mutator)) &&
           binary_encode(&engine->child, &engine->out, NULL);
}

static struct bytes send_fatal(struct engine *engine)
{
    buffer_free(&engine->out);
    engine->out = engine->fatal[--engine->fatal_count];
    engine->shared->fatal_input = hash_bytes(engine->out.data, engine->out.size, 0);
    engine->mutator.applied[0] = "confirm";
    engine->mutator.applied_count = 1;
    return (struct bytes){engine->out.data, engine->out.size};
}

struct bytes engine_next(struct engine *engine, struct bytes parent, struct bytes partner,
                         size_t limit)
{
    examine_held_faults(engine);
    if (engine->fatal_count > 0)
        return send_fatal(engine);
    load_parent(engine, parent);
    engine->partner_bytes = partner;
    for (int tries = 0; tries < TRIES; tries++) {
        bool from_parent =
            engine->has_parent && tries < TRIES / 2 && !rng_percent(&engine->rng, NEW_PERCENT);
        if (make_child(engine, from_parent) && engine->out.size <= limit &&
            !same_bytes(&engine->out, parent))
            return (struct bytes){engine->out.data, engine->out.size};
    }
    // Giving nothing would make afl-fuzz spin, and deaf to its time limit.
    engine->mutator.applied_count = 0;
    return (struct bytes){engine->parent_bytes.data, engine->parent_bytes.size};
}
