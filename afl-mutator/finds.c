#include "afl-mutator/finds.h"

#include "afl-mutator/context.h"
#include "afl-mutator/pace.h"
#include "api/lexicon.h"
#include "learn/experiment/catalogue.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

#include <stdio.h>

// For an entry with slow calls, which most of its children replay or end at.
#define REPLAYED_SECONDS 100e-6
#define SMALL_WORTH 0.03 // Of a find with no new edge.
#define TRIM_SECONDS 0.01
#define COUNT_SHARE 0.04 // Of the time, for entries that only run old code more often.

enum {
    TRIM_STEPS = 80,
    LEAST_TRIM_STEPS = 3, // Fewer would not pay for the run that ends a trim.
    MOST_RETRACKED = 8,
    WORKER_EXTRAS = 8, // Times those of another function.
    AFL_RUNS = 4,      // Of each new entry.
};

// A program that has run alone.
struct find {
    struct prog *prog;
    uint32_t context;
    struct sight sight;
    enum novelty novelty;
    double seconds;
};

bool finds_has_worked(const struct engine *engine, const struct function *function,
                      const struct sight *sight)
{
    const struct standing *standing = &engine->standings[function->id];
    return standing->failures & ~standing->successes && standing->successes >> sight->result & 1;
}

enum novelty finds_novelty(const struct engine *engine, uint32_t context, const struct sight *sight)
{
    const struct standing *standing = &engine->standings[context];
    if (sight->outcome == OUTCOME_FAULT)
        return NOVELTY_NONE;
    if (sight->tracked.new_edges)
        return NOVELTY_EDGE;
    if (sight->tracked.cheaper || sight->tracked.new_counts)
        return sight->tracked.cheaper ? NOVELTY_SPEED : NOVELTY_COUNT;
    // What a wrapper has covered may be of more use to the function that it wraps.
    uint32_t most_extras = engine->most_extras * (standing->is_worker ? WORKER_EXTRAS : 1);
    bool is_news = (sight->result && !(standing->results >> sight->result & 1)) ||
                   sight->tracked.edges > standing->edges + standing->edges / 16 ||
                   (sight->tracked.new_here && standing->extras < most_extras);
    return is_news ? NOVELTY_FUNCTION : NOVELTY_NONE;
}

// A fault may show only now, with more time or with its slow calls made.
static struct sight run_bytes(struct engine *engine, const struct buffer *program, uint32_t context,
                              uint32_t timeout_ms)
{
    struct screen *screen = engine->screen;
    struct prog *faulting = &engine->learning.scratch;
    struct sight sight = screen_alone(screen, program, context, timeout_ms);
    if (sight.outcome == OUTCOME_FAULT && screen->lone_fault.kind != FAULT_TIMEOUT &&
        binary_decode(faulting, program->data, program->size, NULL))
        learning_take_fault(&engine->learning, faulting, &screen->lone_fault);
    return sight;
}

static struct find run_alone(struct engine *engine, struct prog *prog)
{
    struct screen *screen = engine->screen;
    struct find find = {prog, context_of(prog, engine->learning.learner->rules),
                        .sight.outcome = OUTCOME_REFUSED};
    if (!binary_encode(prog, &engine->encoded, NULL))
        return find;
    find.sight =
        run_bytes(engine, &engine->encoded, find.context, LONGEST_FIND_MS / screen->slowdown);
    find.novelty = finds_novelty(engine, find.context, &find.sight);
    find.seconds = screen->seconds;
    return find;
}

// A text that is cut short often keeps its new edges, but no longer gets as far.
static bool is_as_good(const struct find *find, const struct sight *other)
{
    const struct glimpse *old = &find->sight.tracked, *now = &other->tracked;
    uint32_t least = old->edges - (find->novelty == NOVELTY_FUNCTION ? 0 : old->edges / 10);
    if (other->outcome != find->sight.outcome || other->result != find->sight.result ||
        now->edges < least)
        return false;
    switch (find->novelty) {
    case NOVELTY_EDGE:
        return now->new_edges >= old->new_edges;
    case NOVELTY_SPEED:
        return now->cheaper >= old->cheaper;
    case NOVELTY_COUNT:
        return now->new_counts >= old->new_counts;
    default:
        return now->new_here >= old->new_here;
    }
}

// Calls go one at a time, which is also how a relation is confirmed. The screen is left with the
// maps of the result.
static void trim(struct engine *engine, struct find *find)
{
    struct shrinker *shrinker = &engine->shrinker;
    struct learner *learner = engine->learning.learner;
    uint32_t timeout_ms = pace_limit_ms(find->seconds);
    uint32_t steps = (uint32_t)MIN_OF(TRIM_SECONDS / (find->seconds + 1e-6), TRIM_STEPS);
    if (steps < LEAST_TRIM_STEPS || fairness_is_slow(&engine->fairness, find->prog))
        return;
    double deadline = clock_now() + TRIM_SECONDS;
    shrink_start(shrinker, find->prog, learner->rules, false);
    for (; steps > 0 && clock_now() < deadline && shrink_next(shrinker); steps--) {
        struct sight sight = run_bytes(engine, &shrinker->encoded, find->context, timeout_ms);
        bool is_kept = is_as_good(find, &sight);
        if (!is_kept && shrinker->removed && find->novelty == NOVELTY_EDGE)
            relations_confirm(learner, &shrinker->best, shrinker->removed);
        shrink_judge(shrinker, is_kept);
    }
    prog_copy(find->prog, &shrinker->best);
    *find = run_alone(engine, find->prog);
}

static void keep_outputs(struct engine *engine, const struct function *maker)
{
    const struct shared_outputs *outputs = runner_outputs(engine->learning.learner->runner);
    for (uint32_t i = 0; i < MIN_OF(outputs->count, SHARED_OUTPUTS); i++) {
        uint32_t size = MIN_OF(outputs->items[i].size, SHARED_OUTPUT_SIZE);
        if (size && technique_is_on(TECHNIQUE_OUTPUTS))
            samples_add(&engine->samples, &engine->rng, maker, outputs->items[i].bytes, size);
    }
}

static void advance(struct engine *engine, const struct find *find)
{
    struct screen *screen = engine->screen;
    struct standing *standing = &engine->standings[find->context];
    if (find->sight.outcome == OUTCOME_FAULT)
        return;
    frontier_price(&screen->frontier, screen->tracked_map, screen->map_size,
                   frontier_cost(find->sight.seconds));
    frontier_advance(&screen->frontier, screen->tracked_map, screen->map_size, find->context,
                     !find->sight.has_looped);
    standing->edges = MAX_OF(standing->edges, find->sight.tracked.edges);
    if (!prog_find_failure(find->prog))
        standing->results |= 1U << find->sight.result;
}

// What a call does after a failure teaches nothing, and mutation would only take the failure away.
static struct entry *shelve(struct engine *engine, struct entry *entry)
{
    schedule_shelve(&engine->schedule, entry);
    audit_note_entry(&engine->audit, entry);
    return entry;
}

// The find must be the latest program to have run alone, and `program` its binary form.
static struct entry *admit(struct engine *engine, const struct find *find,
                           const struct buffer *program)
{
    struct learner *learner = engine->learning.learner;
    const struct function *function = prog_target(find->prog)->function;
    advance(engine, find);
    struct entry *entry = schedule_add(
        &engine->schedule,
        (struct entry){{program->data, (uint32_t)program->size},
                       .function = function,
                       .context = find->context,
                       .novelty = find->novelty,
                       .closeness = aim_closeness(engine->aim, engine->screen->tracked_map,
                                                  engine->screen->map_size),
                       .new_edges = find->novelty == NOVELTY_SPEED ? find->sight.tracked.cheaper
                                                                   : find->sight.tracked.new_edges,
                       .seconds = find->seconds,
                       .is_slow = fairness_is_slow(&engine->fairness, find->prog),
                       .ends_early = find->sight.outcome != OUTCOME_DONE});
    if (prog_find_failure(find->prog))
        return shelve(engine, entry);
    const struct shared_run *run =
        learner_run(learner, find->prog, watch_flags(learner->rules, find->prog) | RUN_GATHER,
                    pace_limit_ms(entry->seconds));
    entry->seconds = entry->is_slow ? REPLAYED_SECONDS : entry->seconds;
    if (run->outcome != OUTCOME_FAULT && run->allocated > 0)
        audit_note_entry(&engine->audit, entry);
    fairness_note_entry(&engine->fairness, find->prog);
    keep_outputs(engine, function);
    entry->has_worked =
        learning_welcome(&engine->learning, find->prog, run, find->novelty == NOVELTY_EDGE);
    struct standing *standing = &engine->standings[function->id];
    standing->is_worker = name_means(function->name, MEANING_WORKER);
    engine->standings[find->context].extras += entry->novelty == NOVELTY_FUNCTION;
    *(entry->has_worked ? &standing->successes : &standing->failures) |= 1U << find->sight.result;
    if (find->context == function->id)
        search_note(&engine->search, learner->rules, &engine->rng, entry,
                    find->sight.tracked.edges);
    if (!studies_note(engine, entry, find->prog))
        schedule_close(&engine->schedule, entry, STYLE_TEXT);
    return entry;
}

struct entry *finds_take_foreign(struct engine *engine, const struct buffer *program)
{
    struct prog *prog = &engine->find;
    if (!prog_read(prog, "", program->data, program->size, NULL) || !prog_target(prog))
        return NULL;
    struct find find = run_alone(engine, prog);
    return find.sight.outcome == OUTCOME_REFUSED ? NULL : admit(engine, &find, &engine->encoded);
}

// Gives its worth.
static double submit(struct engine *engine, struct find find, const struct lineage *lineage)
{
    double start = clock_now();
    bool is_count = find.novelty == NOVELTY_COUNT;
    bool has_failure = prog_find_failure(find.prog);
    if (find.novelty == NOVELTY_NONE || (has_failure && find.novelty != NOVELTY_EDGE))
        return 0;
    if (is_count && !share_is_open(&engine->counts, start)) {
        advance(engine, &find);
        return 0;
    }
    // The calls that follow a failure are for the exact heap, and add no code.
    if (!has_failure)
        trim(engine, &find);
    if (find.novelty == NOVELTY_NONE)
        return 0;
    char origin[ORIGIN_SIZE] = "";
    for (size_t i = 0, used = 0; i < lineage->count && used < sizeof origin; i++)
        used += (size_t)snprintf(origin + used, sizeof origin - used, "%s%s", i ? "+" : "",
                                 lineage->names[i]);
    outbox_add(&engine->learning.outbox, find.prog, origin, false);
    admit(engine, &find, &engine->encoded);
    if (is_count)
        share_pay(&engine->counts, start - AFL_RUNS * find.seconds, COUNT_SHARE);
    return find.novelty == NOVELTY_EDGE ? sqrt(find.sight.tracked.new_edges) : SMALL_WORTH;
}

// New code has run in a call that is not tracked, so each such call is tried as the tracked one.
static double retrack(struct engine *engine, const struct prog *prog, const struct lineage *lineage)
{
    struct generator generator = {
        .prog = &engine->find, .rules = engine->learning.learner->rules, .rng = &engine->rng};
    double worth = 0;
    for (uint32_t i = prog->count, tries = 0; i-- > 0 && tries < MOST_RETRACKED;) {
        const struct stmt *call = prog->stmts[i];
        if (call->kind != STMT_CALL || stmt_is_tracked(call) ||
            !rules_of(generator.rules, call->function)->is_target)
            continue;
        tries++;
        prog_copy(generator.prog, prog);
        prog_track_only(generator.prog, generator.prog->stmts[i]);
        struct find find =
            refine(&generator) ? run_alone(engine, generator.prog) : (struct find){0};
        worth += find.novelty == NOVELTY_EDGE ? submit(engine, find, lineage) : 0;
    }
    return worth;
}

double finds_take(struct engine *engine, const struct prog *prog, const struct lineage *lineage,
                  const struct sight *screened)
{
    struct screen *screen = engine->screen;
    prog_copy(&engine->find, prog);
    struct find find = run_alone(engine, &engine->find);
    // It was quick only as its start was replayed, and so will its kin be.
    if (find.novelty == NOVELTY_NONE && find.sight.outcome != OUTCOME_FAULT && screened &&
        screened->tracked.cheaper && screened->tracked.path == find.sight.tracked.path)
        frontier_price(&screen->frontier, screen->tracked_map, screen->map_size,
                       frontier_cost(screened->seconds));
    bool has_others = find.sight.others.new_edges && find.sight.outcome != OUTCOME_FAULT &&
                      !prog_find_failure(prog);
    if (has_others)
        frontier_note(&screen->frontier, screen->others_map, screen->map_size);
    double worth = submit(engine, find, lineage);
    worth += has_others ? retrack(engine, prog, lineage) : 0;
    if (worth >= 1)
        mutate_credit(&engine->mutator, lineage);
    return worth;
}
