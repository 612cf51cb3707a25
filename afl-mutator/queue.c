#include "afl-mutator/queue.h"

#include "afl-mutator/trim.h"
#include "base/clock.h"
#include "base/file.h"
#include "learn/edges.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"
#include "protocol/spares.h"
#include "runner/sharing.h"

#define TRIM_SECONDS 0.02
// For an entry with slow calls, which most of its children replay or end at.
#define REPLAYED_SECONDS 100e-6
#define FIRST_WELCOME_SECONDS 1.0
#define MEND_SECONDS 1.0

static void keep_outputs(struct engine *engine, const struct function *maker)
{
    const struct shared_outputs *outputs = runner_outputs(engine->learning.learner->runner);
    for (uint32_t i = 0; i < MIN_OF(outputs->count, SHARED_OUTPUTS); i++) {
        uint32_t size = MIN_OF(outputs->items[i].size, SHARED_OUTPUT_SIZE);
        if (size && technique_is_on(TECHNIQUE_OUTPUTS))
            samples_add(&engine->samples, &engine->rng, maker, outputs->items[i].bytes, size);
    }
}

struct entry *queue_welcome(struct engine *engine, const char *path, bool is_child)
{
    struct learner *learner = engine->learning.learner;
    struct prog *prog = &engine->partner;
    if (learner->instance)
        spares_keep(learner->instance, path);
    if (!prog_load(prog, path, NULL) || !prog_target(prog))
        return schedule_add(&engine->schedule, path, NOVELTY_NONE, 0);
    double start = clock_now();
    const struct shared_run *run =
        learner_run(learner, prog, RUN_TRACED | RUN_GATHER, LEARNER_TIMEOUT_MS);
    bool ends_early = run->outcome != OUTCOME_DONE,
         is_slow = fairness_is_slow(&engine->fairness, prog);
    double seconds = is_slow ? REPLAYED_SECONDS : clock_now() - start;
    bool uses_heap = run->outcome != OUTCOME_FAULT && run->allocated > 0;
    struct runner_map map = runner_map(learner->runner);
    enum novelty novelty = schedule_weigh(&engine->schedule, map);
    uint32_t edges = edges_covered(map.counts, map.size);
    struct entry *entry = schedule_add(&engine->schedule, path, novelty, seconds);
    entry->ends_early = ends_early;
    entry->is_slow = is_slow;
    if (uses_heap)
        audit_note_entry(&engine->audit, prog, novelty == NOVELTY_EDGE);
    fairness_note_entry(&engine->fairness, prog);
    keep_outputs(engine, prog_target(prog)->function);
    if (is_child && novelty == NOVELTY_EDGE)
        schedule_credit(&engine->schedule, entry, mutate_credit(&engine->mutator));
    bool has_worked = learning_welcome(&engine->learning, prog, novelty != NOVELTY_NONE);
    search_note(&engine->search, learner->rules, &engine->rng, entry, prog_target(prog)->function,
                has_worked, edges);
    return entry;
}

void queue_welcome_first(struct engine *engine, const char *path)
{
    struct arena *arena = &engine->schedule.arena;
    if (engine->welcome_seconds >= FIRST_WELCOME_SECONDS) {
        ARENA_PUSH(arena, engine->unseen.paths, engine->unseen.count,
                   arena_format(arena, "%s", path));
        return;
    }
    double start = clock_now();
    queue_welcome(engine, path, false);
    engine->welcome_seconds += clock_now() - start;
}

void queue_catch_up(struct engine *engine)
{
    if (!engine->unseen.count || clock_now() < engine->next_welcome)
        return;
    double start = clock_now();
    const char *path = engine->unseen.paths[--engine->unseen.count];
    if (!schedule_find(&engine->schedule, path))
        queue_welcome(engine, path, false);
    engine->next_welcome = clock_after_rest(start, 1);
}

uint32_t queue_begin_turn(struct engine *engine, double cmplog_seconds)
{
    engine->turn = schedule_turn(&engine->schedule);
    engine->guest.size = 0;
    uint32_t more = schedule_repay(&engine->schedule, cmplog_seconds);
    engine->has_guests = more > 0 && engine->schedule.current;
    return engine->turn.length + more;
}

static struct bytes load_guest(struct engine *engine, struct entry *guest)
{
    struct prog *prog = &engine->partner;
    if (!guest->trimmed && prog_load(prog, guest->path, NULL) && prog_target(prog)) {
        trim_alone(engine->learning.learner, prog,
                   (uint32_t)MIN_OF(TRIM_SECONDS / (guest->seconds + 1e-6), TRIM_STEPS));
        if (binary_encode(prog, &engine->out, NULL)) {
            guest->trimmed =
                arena_copy(&engine->schedule.arena, engine->out.data, engine->out.size);
            guest->trimmed_size = engine->out.size;
        }
    }
    return (struct bytes){guest->trimmed, guest->trimmed_size};
}

static void load_entry(const struct entry *entry, struct buffer *bytes)
{
    if (!entry || !file_read(entry->path, LIMIT_FILE_SIZE, bytes, NULL))
        bytes->size = 0;
}

static bool is_in_burst(struct engine *engine)
{
    struct burst *burst = &engine->burst;
    if (burst->length && --burst->length)
        return true;
    if (!search_begin(&engine->search, engine->learning.learner->rules, &engine->rng, burst))
        return false;
    load_entry(burst->parent, &engine->burst_parent);
    load_entry(burst->partner, &engine->burst_partner);
    return true;
}

static struct bytes bytes_or(const struct buffer *buffer, struct bytes other)
{
    return buffer->size ? (struct bytes){buffer->data, buffer->size} : other;
}

struct bytes queue_choose_parent(struct engine *engine, struct bytes given)
{
    if (is_in_burst(engine)) {
        engine->partner_bytes = bytes_or(&engine->burst_partner, engine->partner_bytes);
        return bytes_or(&engine->burst_parent, given);
    }
    if (engine->has_guests && engine->turn.length == 0) {
        engine->guest = load_guest(engine, schedule_invite(&engine->schedule, &engine->rng));
        engine->turn = schedule_turn(&engine->schedule);
    }
    engine->turn.length -= engine->turn.length > 0;
    return engine->guest.size ? engine->guest : given;
}

void queue_save_mended(struct engine *engine)
{
    const struct learner *learner = engine->learning.learner;
    struct arena *arena = &engine->schedule.arena;
    struct prog *prog = &engine->partner;
    struct generator generator = {.prog = prog, .rules = learner->rules, .rng = &engine->rng};
    if (!learner->instance)
        return;
    const char *folder = arena_format(arena, "%s/" MENDED_FOLDER, learner->instance);
    file_empty_folder(folder);
    double deadline = clock_now() + MEND_SECONDS;
    for (uint32_t i = 0; i < engine->schedule.count && clock_now() < deadline; i++) {
        const char *path = engine->schedule.list[i]->path;
        if (prog_load(prog, path, NULL) && !refine_check(prog, learner->rules, NULL) &&
            refine(&generator) && binary_encode(prog, &engine->out, NULL) &&
            file_make_folder(folder, NULL))
            file_write(arena_format(arena, "%s/%s", folder, file_name(path)), engine->out.data,
                       engine->out.size, NULL);
    }
}
