#include "afl-mutator/engine.h"

#include "afl-mutator/context.h"
#include "afl-mutator/pace.h"
#include "afl-mutator/queue.h"
#include "afl-mutator/turn.h"
#include "base/clock.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_EXTRAS = 6,
};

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
    if (out) {
        backlog_open(&engine->backlog, out);
        engine->screen = screen_open(learner);
        engine->learning.shared->timeout_ms = LONGEST_RUN_MS / engine->screen->slowdown;
    }
    engine->rng.state = seed;
    engine->aim = getenv(AIM_VARIABLE);
    engine->standings = memory_alloc((context_count(engine->api) + 1) * sizeof(struct standing));
    engine->fairness.needs = learner->needs;
    engine->audit.learner = engine->oracles.pairs.learner = learner;
    engine->audit.prog.api = engine->oracles.prog.api = engine->api;
    engine->parent.api = engine->child.api = engine->partner.api = engine->setter.api =
        engine->find.api = engine->api;
    engine->mutator = (struct mutator){
        .generator = {.prog = &engine->child,
                      .rules = learner->rules,
                      .rng = &engine->rng,
                      .pool = &learner->pool},
        .samples = &engine->samples,
    };
    return engine;
}

void engine_close(struct engine *engine)
{
    prog_free(&engine->parent);
    prog_free(&engine->child);
    prog_free(&engine->partner);
    prog_free(&engine->setter);
    prog_free(&engine->find);
    buffer_free(&engine->lot.bytes);
    buffer_free(&engine->encoded);
    buffer_free(&engine->given.program);
    shrink_free(&engine->shrinker);
    table_free(&engine->time_outs);
    studies_free(&engine->studies);
    search_free(&engine->search);
    heats_free(&engine->heats);
    schedule_free(&engine->schedule);
    samples_free(&engine->samples);
    audit_close(&engine->audit);
    oracles_close(&engine->oracles);
    learning_close(&engine->learning);
    backlog_close(&engine->backlog);
    api_free(engine->api);
    free(engine->standings);
    free(engine->screen);
    free(engine);
}

static bool take_waiting(struct engine *engine)
{
    struct submission *given = &engine->given;
    if (outbox_take(&engine->learning.outbox, given)) {
        if (given->is_crash)
            engine->learning.shared->fatal_input =
                hash_bytes(given->program.data, given->program.size, 0);
        return true;
    }
    const struct buffer *waiting = backlog_next(&engine->backlog);
    if (waiting) {
        given->program.size = 0;
        buffer_append(&given->program, waiting->data, waiting->size);
        strcpy(given->origin, "backlog");
    }
    return waiting;
}

bool engine_next(struct engine *engine)
{
    backlog_settle(&engine->backlog);
    double now = clock_now(), end = now + ENGINE_MOMENT;
    engine->most_extras = FIRST_EXTRAS + (uint32_t)sqrt(now - engine->learning.learner->opened) / 2;
    while (!engine->learning.learner->failed) {
        learning_attend(&engine->learning);
        if (take_waiting(engine))
            return true;
        if (clock_now() > end)
            break;
        audit_attend(&engine->audit);
        oracles_attend(engine);
        queue_catch_up(engine);
        studies_attend(engine);
        turn_take(engine);
    }
    return false;
}
