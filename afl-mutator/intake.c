#include "afl-mutator/intake.h"

#include "base/clock.h"
#include "learn/experiment/catalogue.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"
#include "prog/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// For an entry with slow calls, which most of its children replay or end at.
#define REPLAYED_SECONDS 100e-6
#define COSTLY_SECONDS 60e-6
#define SMALL_WORTH 0.03 // Of a find with no new edge.
#define TRIM_SECONDS 0.01
// Shares of the time. They go to entries that only run old code more often; to second runs of
// programs that timed out, with new code or without; and to mending those that faulted in new code.
#define COUNT_SHARE 0.04
#define LONG_RUN_SHARE 0.25
#define HANG_SHARE 0.03
#define MENDING_SHARE 0.03

enum {
    LEAST_TIMEOUT_MS = 10,
    TIMEOUT_FACTOR = 4, // Times what the parent takes.
    TRIM_STEPS = 80,
    MOST_RETRACKED = 8,
    ROOMY_BYTES = 64 << 10,
    AFL_RUNS = 4, // Of each new entry.
};

// A program that has run alone.
struct find {
    struct prog *prog;
    struct sight sight;
    enum novelty novelty;
    double seconds;
};

bool intake_is_costly(const struct entry *entry)
{
    return entry && entry->seconds > COSTLY_SECONDS && technique_is_on(TECHNIQUE_SNAPSHOTS);
}

// A time-out under a tracer can be dear, as a new process has all its code to translate.
uint32_t intake_timeout_ms(const struct engine *engine, const struct entry *entry)
{
    uint32_t least =
        runner_is_traced(engine->learning.learner->runner) ? LEARNER_PROBE_MS : LEAST_TIMEOUT_MS;
    double ms = entry ? 1000 * entry->seconds : 0;
    return least +
           (uint32_t)MIN_OF(TIMEOUT_FACTOR * ms, LONGEST_FIND_MS) / engine->screen->slowdown;
}

bool intake_has_worked(const struct engine *engine, const struct function *function,
                       const struct sight *sight)
{
    const struct standing *standing = &engine->standings[function->id];
    return standing->failures & ~standing->successes && standing->successes >> sight->result & 1;
}

uint32_t intake_limit_ms(const struct entry *entry)
{
    return LEARNER_TIMEOUT_MS + (uint32_t)MIN_OF(2000 * entry->seconds, LONGEST_RUN_MS);
}

static enum novelty novelty_of(const struct engine *engine, const struct function *function,
                               const struct sight *sight)
{
    const struct standing *standing = &engine->standings[function->id];
    if (sight->outcome == OUTCOME_FAULT)
        return NOVELTY_NONE;
    if (sight->tracked.new_edges || sight->tracked.new_counts)
        return sight->tracked.new_edges ? NOVELTY_EDGE : NOVELTY_COUNT;
    bool is_news = (sight->result && !(standing->results >> sight->result & 1)) ||
                   sight->tracked.edges > standing->edges + standing->edges / 16 ||
                   (sight->tracked.new_here && standing->extras < engine->most_extras);
    return is_news ? NOVELTY_FUNCTION : NOVELTY_NONE;
}

static struct find run_alone(struct engine *engine, struct prog *prog)
{
    struct screen *screen = engine->screen;
    struct find find = {prog, .sight.outcome = OUTCOME_REFUSED};
    if (!binary_encode(prog, &engine->encoded, NULL))
        return find;
    find.sight = screen_alone(screen, &engine->encoded, prog_target(prog)->function->id,
                              LONGEST_FIND_MS / screen->slowdown);
    find.novelty = novelty_of(engine, prog_target(prog)->function, &find.sight);
    find.seconds = screen->seconds;
    return find;
}

// A text that is cut short often keeps its new edges, but no longer gets as far.
static bool is_as_good(const struct find *find, const struct sight *other)
{
    const struct glimpse *old = &find->sight.tracked, *new = &other->tracked;
    uint32_t least = old->edges - (find->novelty == NOVELTY_FUNCTION ? 0 : old->edges / 10);
    return other->outcome == find->sight.outcome && other->result == find->sight.result &&
           new->edges >= least &&new->new_edges >= old->new_edges &&
           (old->new_edges || (old->new_counts ? new->new_counts >= old->new_counts
                                               : new->new_here >= old->new_here));
}

// Calls go one at a time, which is also how a relation is confirmed. The screen is left with the
// maps of the result.
static void trim(struct engine *engine, struct find *find)
{
    struct shrinker *shrinker = &engine->shrinker;
    struct learner *learner = engine->learning.learner;
    uint32_t timeout_ms = intake_limit_ms(&(struct entry){.seconds = find->seconds});
    uint32_t steps = (uint32_t)MIN_OF(TRIM_SECONDS / (find->seconds + 1e-6), TRIM_STEPS);
    if (!steps || fairness_is_slow(&engine->fairness, find->prog))
        return;
    shrink_start(shrinker, find->prog, learner->rules, false);
    for (; steps > 0 && shrink_next(shrinker); steps--) {
        struct sight sight = screen_alone(engine->screen, &shrinker->encoded,
                                          prog_target(find->prog)->function->id, timeout_ms);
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
    struct standing *standing = &engine->standings[prog_target(find->prog)->function->id];
    if (find->sight.outcome == OUTCOME_FAULT)
        return;
    frontier_advance(&screen->frontier, screen->tracked_map, screen->map_size,
                     prog_target(find->prog)->function->id, !find->sight.has_looped);
    standing->edges = MAX_OF(standing->edges, find->sight.tracked.edges);
    standing->results |= 1U << find->sight.result;
}

// The find must be the latest program to have run alone, and `program` its binary form.
static struct entry *admit(struct engine *engine, const struct find *find,
                           const struct buffer *program)
{
    struct learner *learner = engine->learning.learner;
    const struct function *function = prog_target(find->prog)->function;
    bool is_slow = fairness_is_slow(&engine->fairness, find->prog);
    advance(engine, find);
    struct entry *entry = schedule_add(
        &engine->schedule, (struct entry){{program->data, (uint32_t)program->size},
                                          .function = function,
                                          .novelty = find->novelty,
                                          .new_edges = find->sight.tracked.new_edges,
                                          .seconds = find->seconds,
                                          .ends_early = find->sight.outcome != OUTCOME_DONE});
    const struct shared_run *run =
        learner_run(learner, find->prog, watch_flags(learner->rules, find->prog) | RUN_GATHER,
                    intake_limit_ms(entry));
    entry->seconds = is_slow ? REPLAYED_SECONDS : entry->seconds;
    if (run->outcome != OUTCOME_FAULT && run->allocated > 0)
        audit_note_entry(&engine->audit, entry);
    fairness_note_entry(&engine->fairness, find->prog);
    keep_outputs(engine, function);
    entry->has_worked =
        learning_welcome(&engine->learning, find->prog, run, find->novelty == NOVELTY_EDGE);
    struct standing *standing = &engine->standings[function->id];
    standing->extras += entry->novelty == NOVELTY_FUNCTION;
    *(entry->has_worked ? &standing->successes : &standing->failures) |= 1U << find->sight.result;
    search_note(&engine->search, learner->rules, &engine->rng, entry, find->sight.tracked.edges);
    if (!studies_note(engine, entry, find->prog))
        schedule_close(&engine->schedule, entry, STYLE_TEXT);
    return entry;
}

struct entry *intake_foreign(struct engine *engine, const struct buffer *program)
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
    if (find.novelty == NOVELTY_NONE)
        return 0;
    if (is_count && !share_is_open(&engine->counts, start)) {
        advance(engine, &find);
        return 0;
    }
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
        for (uint32_t j = 0; j < prog->count; j++)
            if (prog->stmts[j]->kind == STMT_CALL)
                generator.prog->stmts[j]->flags = j == i ? STMT_TRACKED : 0;
        struct find find =
            refine(&generator) ? run_alone(engine, generator.prog) : (struct find){0};
        worth += find.novelty == NOVELTY_EDGE ? submit(engine, find, lineage) : 0;
    }
    return worth;
}

// Decodes into the engine's `child`. False if it had to be mended, or is no use.
static bool keeps_rules(struct engine *engine, struct word program, const struct child *child)
{
    struct breach breach;
    if (!binary_decode(&engine->child, program.bytes, program.size, NULL))
        return false;
    if (refine_check(&engine->child, engine->learning.learner->rules, &breach) || breach.is_mark)
        return true;
    if (child->heat)
        child->heat->is_strict = true;
    return false;
}

static double take_find(struct engine *engine, const struct child *child)
{
    struct screen *screen = engine->screen;
    prog_copy(&engine->find, &engine->child);
    struct find find = run_alone(engine, &engine->find);
    bool has_others = find.sight.others.new_edges && find.sight.outcome != OUTCOME_FAULT;
    if (has_others)
        frontier_note(&screen->frontier, screen->others_map, screen->map_size);
    double worth = submit(engine, find, &child->lineage);
    worth += has_others ? retrack(engine, &engine->child, &child->lineage) : 0;
    if (worth >= 1)
        mutate_credit(&engine->mutator, &child->lineage);
    return worth;
}

static bool has_new_code(const struct sight *sight)
{
    return sight->tracked.new_edges || sight->others.new_edges;
}

// Such a buffer may be for a size that only the data tells, so that no rule can.
static void enlarge(struct prog *prog, const struct shared_fault *fault)
{
    struct stmt *array = fault->kind == FAULT_OVERRUN && fault->object < prog->count
                             ? prog->stmts[fault->object]
                             : NULL;
    if (array && stmt_is_array(array) && !array->operand_count &&
        array->value.kind != VALUE_STRING && type_is_plain_data(array->type))
        array->count = (uint32_t)MAX_OF(array->count, ROOMY_BYTES / stmt_unit_size(array));
}

// The code that it had run would be lost, and the state behind it, unless it is mended to keep what
// its fault has taught.
static double take_fault(struct engine *engine, struct word program, const struct child *child,
                         const struct sight *sight)
{
    struct prog *prog = &engine->child;
    struct shared_fault fault = engine->screen->fault;
    learning_take_fault(&engine->learning, prog, &fault);
    double start = clock_now(), worth = 0;
    if (!has_new_code(sight) || !share_is_open(&engine->mending, start))
        return 0;
    struct generator generator = {
        .prog = prog, .rules = engine->learning.learner->rules, .rng = &engine->rng};
    binary_decode(prog, program.bytes, program.size, NULL);
    bool is_sound = refine_check(prog, generator.rules, NULL);
    if (is_sound)
        enlarge(prog, &fault);
    if ((!is_sound || fault.kind == FAULT_OVERRUN) && refine(&generator))
        worth = take_find(engine, child);
    if (worth == 0)
        share_pay(&engine->mending, start, MENDING_SHARE);
    return worth;
}

// Its limit was short, so it may be a find or a hang, or neither.
static double take_time_out(struct engine *engine, const struct child *child,
                            const struct sight *sight)
{
    struct learner *learner = engine->learning.learner;
    struct shared_fault fault = engine->screen->fault;
    double start = clock_now(), worth = 0;
    if (has_new_code(sight) && share_is_open(&engine->long_runs, start)) {
        worth = take_find(engine, child);
        share_pay(&engine->long_runs, start, worth > 0 ? 2 * LONG_RUN_SHARE : LONG_RUN_SHARE / 2);
    }
    // The parent is charged with the time, unless the call is a new one.
    if (worth == 0 && !child->heat)
        throttle_note_fault(&engine->learning.throttle, &engine->child, &fault);
    start = clock_now();
    if (!share_is_open(&engine->hangs, start))
        return worth;
    const struct shared_run *run = learner_run(learner, &engine->child, 0, LEARNER_TIMEOUT_MS);
    if (run->outcome == OUTCOME_FAULT)
        learning_examine(&engine->learning, &engine->child, &run->fault);
    // A short campaign would otherwise never get to its second look at a hang.
    share_pay(&engine->hangs, start, fmax(HANG_SHARE, 1 / (1 + start - learner->opened)));
    return worth;
}

struct gain intake_child(struct engine *engine, struct word program, const struct child *child,
                         const struct sight *sight)
{
    learning_count(&engine->learning, sight->outcome);
    bool is_fault = sight->outcome == OUTCOME_FAULT;
    if (child->heat)
        heats_note(&engine->heats, child->heat,
                   sight->result ? sight->tracked.path + 3 * sight->others.path : 0);
    if (!is_fault && !sight->others.new_edges && !novelty_of(engine, child->function, sight)) {
        if (sight->allocated)
            audit_offer(&engine->audit, program, child->function, sight->allocated);
        return (struct gain){0};
    }
    double start = clock_now(), worth = 0;
    if (!keeps_rules(engine, program, child))
        return (struct gain){0};
    if (!is_fault)
        worth = take_find(engine, child);
    else if (engine->screen->fault.kind == FAULT_TIMEOUT)
        worth = take_time_out(engine, child, sight);
    else
        worth = take_fault(engine, program, child, sight);
    return (struct gain){worth, worth > 0 ? clock_now() - start : 0};
}
