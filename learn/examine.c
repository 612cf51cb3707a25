#include "learn/examine.h"

#include "api/lexicon.h"
#include "base/hash.h"
#include "learn/experiment/infer.h"
#include "learn/experiment/measure.h"
#include "prog/body.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"

enum {
    // A slow program is not a hang until it has had as long as AFL++ would give it.
    HANG_MS = 1000,
    SLOW_FACTOR = 10, // Experiments on slow functions may take so many times as long.
    MOST_VICTIMS = 5,
    MOST_ROUNDS = 6, // One program may break several rules.
};

struct sighting {
    uint32_t count;
    uint32_t next_look;
    uint32_t kept;
    bool reported;
};

static struct sighting *sight(struct learner *learner, uint64_t signature)
{
    return table_obtain(&learner->sightings, signature, &learner->arena, sizeof(struct sighting));
}

static enum examination keep(struct learner *learner, const struct prog *prog,
                             const struct shared_fault *fault, enum examination examination)
{
    static const char *const labels[] = {[EXAMINED_KNOWN] = FAULT_LABEL_EARLY,
                                         [EXAMINED_EXPLAINED] = FAULT_LABEL_EXPLAINED,
                                         [EXAMINED_UNREPEATED] = "unrepeated",
                                         [EXAMINED_CRASH] = FAULT_LABEL_CRASH};
    learner->failed |=
        !fault_save(learner->dir, fault, prog, labels[examination], &learner->failure);
    return examination;
}

// Such a call comes before many faults only because it comes before every success too: it makes
// an object, sets it up, or gives it its data.
static bool is_required(const struct rules *rules, const struct function *function)
{
    if (rules_of(rules, function)->kinds & (RULE_BIT(RULE_INIT) | RULE_BIT(RULE_EQUAL)) ||
        name_means(function->name, MEANING_DEFAULTS) || function_is_initialiser(function) ||
        rules_is_depended_on(rules, function))
        return true;
    const struct rule_group *naming = rules_naming(rules, function);
    for (uint32_t i = 0; i < naming->count; i++)
        if (naming->items[i]->kind == RULE_CONTEXT && naming->items[i]->other == function &&
            naming->items[i]->variant == CONTEXT_ALWAYS)
            return true;
    return false;
}

static bool supplies(const struct stmt *call, const struct stmt *later)
{
    for (uint32_t i = 0; i < later->operand_count; i++)
        if (stmt_origin(later->operands[i]) == call)
            return true;
    return false;
}

// A function that leaves its object broken makes every other fault, and never does so itself.
static void note_spoiler(struct learner *learner, struct prog *prog,
                         const struct shared_fault *fault)
{
    const struct stmt *victim = fault_call(fault, prog);
    const struct function *spoiler = NULL;
    unsigned suspects = 0;
    for (uint32_t i = 0; victim && i < victim->index; i++) {
        const struct stmt *call = prog->stmts[i];
        if (call->kind == STMT_CALL && call->type->kind != TYPE_POINTER &&
            !is_required(learner->rules, call->function) && !supplies(call, victim)) {
            spoiler = call->function;
            suspects++;
        }
    }
    if (suspects != 1 || body_find(prog))
        return;
    table_put(&learner->spoilers, fault_signature(fault, prog), (void *)spoiler);
    if (sight(learner, hash_number(victim->function->hash, spoiler->hash))->count++)
        return;
    if (++sight(learner, spoiler->hash)->count == MOST_VICTIMS)
        teach(learner, &(struct lesson){{.kind = RULE_AVOID, .text = spoiler->name}, prog, true},
              "many functions fault after it, and no rule explains why");
}

const struct function *examine_culprit(const struct learner *learner, const struct prog *prog,
                                       const struct shared_fault *fault)
{
    const struct stmt *victim = fault_call(fault, prog);
    // A function may well be sound outside a callback, unless only that gives it its handle.
    const struct stmt *enter = body_find(prog);
    if (enter && victim && victim->index > enter->index &&
        !(victim->operand_count && victim->operands[0]->kind == STMT_ARGUMENT))
        return NULL;
    const struct function *spoiler =
        victim ? table_get(&learner->spoilers, fault_signature(fault, prog)) : NULL;
    for (uint32_t i = 0; spoiler && i < victim->index; i++)
        if (prog->stmts[i]->kind == STMT_CALL && prog->stmts[i]->function == spoiler)
            return spoiler;
    return victim ? victim->function : NULL;
}

// A program from before a rule about a status may go on after a failed call, which breaks no rule.
static bool lacks_test(struct learner *learner, const struct prog *prog)
{
    struct prog tested = {0};
    struct generator generator = {.prog = &tested, .rules = learner->rules, .rng = &learner->rng};
    prog_copy(&tested, prog);
    bool lacks = refine(&generator) && tested.count > prog->count &&
                 learner_run(learner, &tested, 0, LEARNER_TIMEOUT_MS)->outcome == OUTCOME_ASSERT;
    prog_free(&tested);
    return lacks;
}

// For a program that keeps the rules, and whose fault taught nothing.
static enum examination conclude(struct learner *learner, struct prog *prog,
                                 struct shared_fault fault)
{
    struct sighting *sighting = sight(learner, fault_signature(&fault, prog));
    if (learner->is_early) {
        sighting->next_look = sighting->count + sighting->count / 2;
        return keep(learner, prog, &fault, EXAMINED_KNOWN);
    }
    sighting->next_look = sighting->count * 4 + 3;
    if (sighting->reported)
        return EXAMINED_KNOWN;
    // The arguments that are not passed may well be what it wanted.
    if (fault_find_guesser(prog, learner->rules) || lacks_test(learner, prog))
        return keep(learner, prog, &fault, EXAMINED_EXPLAINED);
    const struct shared_run *run = learner_run(learner, prog, RUN_FRESH, HANG_MS);
    if (run->outcome != OUTCOME_FAULT) {
        sighting->next_look *= fault.kind == FAULT_TIMEOUT ? 4 : 1;
        return keep(learner, prog, &fault, EXAMINED_UNREPEATED);
    }
    // With more time, a slow program may have got as far as another fault.
    if (fault.kind == FAULT_TIMEOUT && run->fault.kind != FAULT_TIMEOUT)
        return keep(learner, prog, &run->fault, EXAMINED_KNOWN);
    sighting->reported = true;
    keep(learner, prog, &fault, EXAMINED_CRASH);
    // By itself the harness ends quietly when memory runs out, so that would be no crash to replay.
    return fault.kind == FAULT_MEMORY ? EXAMINED_KNOWN : EXAMINED_CRASH;
}

// Whether the program, refined by what was just learned, faults still. It becomes the experiment's
// base.
static bool faults_still(struct experiment *experiment)
{
    experiment_begin(experiment);
    return experiment_refine(experiment) &&
           experiment_adopt_fault(
               experiment, &experiment->trial,
               learner_run(experiment->learner, &experiment->trial, 0, LEARNER_PROBE_MS));
}

static enum examination investigate(struct experiment *experiment, struct prog *prog,
                                    double more_seconds)
{
    infer_isolate(experiment);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!infer(experiment)) {
            // To give up now would raise an alarm, which is worth one longer look.
            if (experiment_is_late(experiment) && more_seconds > 0 &&
                !experiment->learner->is_early) {
                experiment_allow(experiment, more_seconds);
                more_seconds = 0;
                continue;
            }
            prog_copy(prog, &experiment->base);
            note_spoiler(experiment->learner, prog, &experiment->fault);
            return conclude(experiment->learner, prog, experiment->fault);
        }
        experiment_begin(experiment);
        if (!refine_check(&experiment->trial, experiment->learner->rules, NULL))
            keep(experiment->learner, &experiment->base, &experiment->fault, EXAMINED_EXPLAINED);
        if (!faults_still(experiment))
            break;
    }
    return EXAMINED_EXPLAINED;
}

// Whether the program met a limit that has now proved too low for its functions.
static bool has_gained_room(struct learner *learner, const struct prog *prog,
                            const struct shared_fault *fault)
{
    return fault_kind_has(fault->kind, FAULT_IS_OUR_LIMIT) &&
           (measure_plain_calls(learner, prog) || measure_slow_call(learner, prog, fault));
}

static bool faults_anyway(struct learner *learner, const struct prog *prog,
                          const struct shared_fault *fault)
{
    struct prog plain = {0};
    prog_copy(&plain, prog);
    prog_drop_failures(&plain);
    const struct shared_run *run =
        learner_run(learner, &plain, fault->kind == FAULT_LEAK ? RUN_LEAKS : 0, LEARNER_TIMEOUT_MS);
    prog_free(&plain);
    return run->outcome == OUTCOME_FAULT;
}

// A second or a third program may be legal where the first is not, so those are kept too.
static enum examination put_by(struct learner *learner, struct prog *prog,
                               const struct shared_fault *fault)
{
    static const char *const labels[] = {FAULT_LABEL_CRASH, FAULT_LABEL_CRASH "2",
                                         FAULT_LABEL_CRASH "3"};
    struct sighting *sighting = sight(learner, fault_signature(fault, prog));
    if (sighting->count++ < sighting->next_look || sighting->kept == COUNT_OF(labels) ||
        fault->kind == FAULT_MEMORY || !refine_check(prog, learner->rules, NULL) ||
        fault_find_guesser(prog, learner->rules))
        return EXAMINED_KNOWN;
    sighting->next_look = 16 * sighting->count;
    if (fault->kind == FAULT_TIMEOUT &&
        learner_run(learner, prog, RUN_FRESH, HANG_MS)->fault.kind != FAULT_TIMEOUT)
        return EXAMINED_UNREPEATED;
    if (fault->failure && faults_anyway(learner, prog, fault))
        return EXAMINED_KNOWN;
    learner->failed |= !fault_save(learner->dir, fault, prog,
                                   learner->is_early ? FAULT_LABEL_EARLY : labels[sighting->kept++],
                                   &learner->failure);
    return EXAMINED_KNOWN;
}

enum examination examine_fault(struct learner *learner, struct prog *prog,
                               const struct shared_fault *fault, double seconds)
{
    struct shared_fault seen = *fault; // The next run may overwrite the caller's.
    fault_leave_loop(prog, &seen);
    if (fault_is_sought(&seen))
        return put_by(learner, prog, &seen);
    if (!refine_check(prog, learner->rules, NULL))
        return keep(learner, prog, &seen, EXAMINED_EXPLAINED);
    if (has_gained_room(learner, prog, &seen)) {
        const struct shared_run *run = learner_run(learner, prog, 0, LEARNER_TIMEOUT_MS);
        if (run->outcome != OUTCOME_FAULT)
            return EXAMINED_KNOWN;
        seen = run->fault;
    }
    // Another program may show what the first did not, so look again, ever more rarely.
    struct sighting *sighting = sight(learner, fault_signature(&seen, prog));
    if (sighting->count++ < sighting->next_look)
        return EXAMINED_KNOWN;
    // A rule that does not put an end to its fault must not be sought for ever.
    sighting->next_look = sighting->count + sighting->count / 8;
    const struct stmt *call = fault_call(&seen, prog);
    if (!call)
        return conclude(learner, prog, seen);
    struct experiment experiment;
    experiment_open(&experiment, learner, seconds);
    experiment.spare_seconds = learner->is_early ? 0 : SLOW_FACTOR * seconds;
    experiment_adopt(&experiment, prog, call->index, &seen);
    experiment_begin(&experiment);
    // The runner checks the heap after every call, so it may blame an earlier one.
    bool is_repeated =
        experiment_adopt_fault(&experiment, &experiment.trial, experiment_run(&experiment, 0));
    enum examination examination =
        is_repeated ? investigate(&experiment, prog, 4 * seconds) : conclude(learner, prog, seen);
    experiment_close(&experiment);
    return examination;
}
