#include "afl-mutator/intake.h"

#include "afl-mutator/finds.h"
#include "afl-mutator/pace.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/value.h"
#include "runner/fault.h"

// Shares of the time. They go to second runs of programs that timed out, with new code or without,
// and to mending those that faulted in new code.
#define LONG_RUN_SHARE 0.25
#define HANG_SHARE 0.03
#define MENDING_SHARE 0.03

enum {
    ROOMY_BYTES = 64 << 10,
    FREE_LOOKS = 3, // At each kind of time-out, whatever the share.
};

// How programs that timed out at one place have fared with more time.
struct time_out {
    uint32_t looks;
    bool has_lasted;
};

// Refines the engine's `child`, and runs it again.
static double take_mended(struct engine *engine, const struct child *child)
{
    struct generator generator = {
        .prog = &engine->child, .rules = engine->learning.learner->rules, .rng = &engine->rng};
    return refine(&generator) ? finds_take(engine, &engine->child, &child->lineage, NULL) : 0;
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
    const struct shared_fault *fault = &engine->screen->fault;
    learning_take_fault(&engine->learning, prog, fault);
    double start = clock_now();
    if (!has_new_code(sight) || !share_is_open(&engine->mending, start))
        return 0;
    binary_decode(prog, program.bytes, program.size, NULL);
    bool is_sound = refine_check(prog, engine->learning.learner->rules, NULL);
    if (is_sound)
        enlarge(prog, fault);
    double worth = !is_sound || fault->kind == FAULT_OVERRUN ? take_mended(engine, child) : 0;
    if (worth == 0)
        share_pay(&engine->mending, start, MENDING_SHARE);
    return worth;
}

static void look_for_hang(struct engine *engine, const struct child *child)
{
    struct learner *learner = engine->learning.learner;
    struct prog *prog = &engine->child;
    struct time_out *known =
        table_obtain(&engine->time_outs, fault_signature(&engine->screen->fault, prog),
                     &learner->arena, sizeof *known);
    double start = clock_now();
    // The parent is charged with the time, unless the call is a new one.
    if (known->has_lasted && !child->heat)
        throttle_note_fault(&engine->learning.throttle, prog, &engine->screen->fault);
    if (known->looks++ >= FREE_LOOKS && !share_is_open(&engine->hangs, start))
        return;
    const struct shared_run *run = learner_run(learner, prog, 0, LEARNER_TIMEOUT_MS);
    known->has_lasted = run->outcome == OUTCOME_FAULT;
    if (known->has_lasted)
        learning_examine(&engine->learning, prog, &run->fault);
    // A short campaign would otherwise never get to a later look.
    share_pay(&engine->hangs, start, fmax(HANG_SHARE, 1 / (1 + start - learner->opened)));
}

// Its limit was short, so it may be a find or a hang, or neither.
static double take_time_out(struct engine *engine, const struct child *child,
                            const struct sight *sight)
{
    double start = clock_now(), worth = 0;
    if (has_new_code(sight) && share_is_open(&engine->long_runs, start)) {
        worth = finds_take(engine, &engine->child, &child->lineage, NULL);
        share_pay(&engine->long_runs, start, worth > 0 ? 2 * LONG_RUN_SHARE : LONG_RUN_SHARE / 2);
    }
    look_for_hang(engine, child);
    return worth;
}

static double take(struct engine *engine, struct word program, const struct child *child,
                   const struct sight *sight)
{
    struct breach breach;
    if (!binary_decode(&engine->child, program.bytes, program.size, NULL))
        return 0;
    if (!refine_check(&engine->child, engine->learning.learner->rules, &breach) &&
        !breach.is_mark) {
        if (child->heat)
            child->heat->is_strict = true;
        return take_mended(engine, child);
    }
    if (sight->outcome != OUTCOME_FAULT)
        return finds_take(engine, &engine->child, &child->lineage, sight);
    return engine->screen->fault.kind == FAULT_TIMEOUT ? take_time_out(engine, child, sight)
                                                       : take_fault(engine, program, child, sight);
}

struct gain intake_child(struct engine *engine, struct word program, const struct child *child,
                         const struct sight *sight)
{
    learning_count(&engine->learning, sight->outcome);
    bool is_fault = sight->outcome == OUTCOME_FAULT;
    if (child->heat)
        heats_note(&engine->heats, child->heat,
                   sight->result ? sight->tracked.path + 3 * sight->others.path : 0);
    if (!is_fault && !sight->others.new_edges && !finds_novelty(engine, child->context, sight)) {
        if (sight->allocated)
            audit_offer(&engine->audit, program, child->function, sight->allocated);
        return (struct gain){0};
    }
    double start = clock_now(), worth = take(engine, program, child, sight);
    return (struct gain){worth, worth > 0 ? clock_now() - start : 0};
}

void intake_probes(struct engine *engine, const struct entry *entry, const char *origin,
                   double deadline, struct sight *sights)
{
    const struct child child = {entry->function, entry->context,
                                .lineage = {.names = {origin}, .count = 1}};
    struct lot *lot = &engine->lot;
    lot->is_costly = pace_is_costly(entry);
    for (uint32_t i = 0, end = 0; i < lot->count; i++) {
        if (i >= end && clock_now() > deadline) {
            sights[i] = (struct sight){.outcome = OUTCOME_REFUSED};
            continue;
        }
        if (i == end)
            end = screen_run(engine->screen, lot, i, pace_timeout_ms(engine->screen, entry), 0,
                             sights);
        // A probe may well be long, and that alone is no find.
        sights[i].tracked.new_counts = sights[i].tracked.new_here = 0;
        intake_child(engine, lot_program(lot, i), &child, &sights[i]);
    }
}
