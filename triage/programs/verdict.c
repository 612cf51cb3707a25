#include "triage/programs/verdict.h"

#include "api/manual.h"
#include "learn/experiment/infer.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"
#include "triage/judge/blame.h"
#include "triage/judge/judge.h"
#include "triage/programs/replay.h"

// By the experiment's meter.
#define SHRINK_SECONDS 1.5
#define EXPERIMENT_SECONDS 3.0

enum {
    MOST_ROUNDS = 5,
    TRIES = 6,
};

// A library cannot check a range that ends at another place, such as a length.
static bool could_be_refused(const struct rule *rule)
{
    return rule && rule_has(rule, TRAIT_REFUSABLE) && rule->operands[1].kind == OPERAND_NUMBER;
}

static const char *blame_of(const struct breach *breach, struct arena *arena)
{
    const struct rule *rule = breach->rule;
    if (rule && rule->kind == RULE_CONTEXT)
        return blame_omission(arena, rule->other);
    if (rule && rule->record)
        return blame_type(arena, rule->record);
    if (rule && rule->function && rule->path.depth)
        return blame_argument(arena, rule->function, rule->path.steps[0]);
    return breach->stmt->function ? blame_call(arena, breach->stmt->function) : "program statement";
}

bool verdict_is_contested(const struct rule *rule, struct arena *arena)
{
    return could_be_refused(rule) && rule->source == SOURCE_FAULT && rule->function &&
           rule->path.depth == 1 &&
           manual_find(arena, rule->function, (int)rule->path.steps[0],
                       rule->kind == RULE_NON_NULL ? SAYS_NULL_OK : SAYS_TOLERANCE);
}

bool verdict_by_rules(struct prog *prog, const struct rules *rules, struct arena *arena,
                      struct grounds *grounds, const struct rule **rule)
{
    struct breach breach;
    *grounds = (struct grounds){.rule = ""};
    if (refine_check(prog, rules, &breach))
        return false;
    const struct function *function = breach.stmt->function;
    const char *what =
        arena_format(arena, "%s%s, %s", function ? "In the call of " : "In the program",
                     function ? function->name : "", breach.why);
    if (could_be_refused(breach.rule))
        grounds->oddity = arena_format(arena, "%s, which the library could refuse.", what);
    else
        grounds->breach = arena_format(arena, "%s.", what);
    struct buffer line = {0};
    if (breach.rule)
        rule_print(breach.rule, &line);
    grounds->rule = buffer_finish(&line, arena);
    grounds->blame = blame_of(&breach, arena);
    if (rule)
        *rule = breach.rule;
    return true;
}

// Gives each number that is outside its range the nearest value within it.
static void clamp_numbers(struct experiment *experiment)
{
    FOR_SITES (site, experiment) {
        const struct rule *range =
            site_is_number(site) ? experiment_rule(experiment, site, RULE_RANGE) : NULL;
        if (!could_be_refused(range) || range->operands[0].kind != OPERAND_NUMBER)
            continue;
        int64_t nearest = MAX_OF(range->operands[0].number,
                                 MIN_OF(site_number(site), range->operands[1].number - 1));
        if (nearest != site_number(site))
            experiment_set_int(experiment, site, (uint64_t)nearest);
    }
}

// A program may break a rule that has nothing to do with its fault. If it faults alike once it is
// mended, the mended one becomes the base.
static bool faults_when_mended(struct experiment *experiment)
{
    experiment_allow(experiment, EXPERIMENT_SECONDS);
    bool has_stopped_short = false;
    for (int tries = 0; tries < TRIES; tries++) {
        experiment_begin(experiment);
        // An earlier call may turn down the number that mending chose, which is no cure.
        if (has_stopped_short)
            clamp_numbers(experiment);
        if (!experiment_refine(experiment))
            continue;
        has_stopped_short = experiment_run(experiment, 0)->outcome == OUTCOME_ASSERT;
        if (experiment_faulted_alike(experiment)) {
            experiment_adopt_fault(experiment, &experiment->trial, experiment->run);
            return true;
        }
    }
    return false;
}

// A judgement in progress.
struct hearing {
    struct experiment experiment;
    struct prog *prog;
    struct shared_fault *fault;
    bool shrinks;
    struct arena *arena;
    struct grounds grounds;
    const struct rule *rule;
};

static void adopt(struct hearing *hearing)
{
    struct experiment *experiment = &hearing->experiment;
    experiment_allow(experiment, SHRINK_SECONDS);
    if (hearing->shrinks)
        replay_shrink(experiment, hearing->prog, hearing->fault);
    experiment_adopt(experiment, hearing->prog, fault_call(hearing->fault, hearing->prog)->index,
                     hearing->fault);
    experiment_allow(experiment, EXPERIMENT_SECONDS);
}

static void take_base(struct hearing *hearing)
{
    prog_copy(hearing->prog, &hearing->experiment.base);
    *hearing->fault = hearing->experiment.fault;
}

static bool breaks_rule(struct hearing *hearing)
{
    struct experiment *experiment = &hearing->experiment;
    experiment_begin(experiment);
    return verdict_by_rules(&experiment->trial, experiment->rules, hearing->arena,
                            &hearing->grounds, &hearing->rule);
}

// True if some rule, old or new, settles it.
static bool settle_by_rules(struct hearing *hearing)
{
    struct experiment *experiment = &hearing->experiment;
    infer_review(experiment);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (breaks_rule(hearing)) {
            if (!faults_when_mended(experiment))
                return true;
            take_base(hearing);
            adopt(hearing);
        }
        experiment_allow(experiment, EXPERIMENT_SECONDS);
        if (!infer(experiment))
            break;
    }
    return breaks_rule(hearing);
}

// No library is expected to refuse work that is merely large. It could refuse what is below zero.
static bool asks_for_much(const struct hearing *hearing)
{
    if (!hearing->grounds.oddity || hearing->rule->kind != RULE_RANGE ||
        !fault_kind_has(hearing->fault->kind, FAULT_IS_COST))
        return false;
    FOR_SITES (site, &hearing->experiment)
        if (site_is_number(site) &&
            experiment_rule(&hearing->experiment, site, RULE_RANGE) == hearing->rule &&
            site_number(site) < hearing->rule->operands[0].number)
            return false;
    return true;
}

// The values that the judge has replaced are left over.
static void drop_leftovers(struct hearing *hearing)
{
    struct experiment *experiment = &hearing->experiment;
    experiment_allow(experiment, EXPERIMENT_SECONDS);
    experiment_begin(experiment);
    if (refine_prune(&experiment->trial, experiment->rules) &&
        experiment->trial.count < experiment->base.count && experiment_run(experiment, 0) &&
        experiment_faulted_alike(experiment))
        experiment_adopt_fault(experiment, &experiment->trial, experiment->run);
}

static void call_judge(struct hearing *hearing)
{
    hearing->grounds = judge_fault(&hearing->experiment, hearing->arena);
    if (hearing->shrinks)
        drop_leftovers(hearing);
}

// The rule stays, since it spares the campaign a fault that is now known.
static void call_judge_without_rule(struct hearing *hearing)
{
    struct rules *rules = hearing->experiment.rules;
    struct rule rule = *hearing->rule;
    const char *line = hearing->grounds.rule;
    rules_remove(rules, hearing->rule);
    rules_index(rules);
    call_judge(hearing);
    hearing->grounds.rule = line;
    rules_add(rules, &rule);
    rules_index(rules);
}

// To mend where an object comes from makes much of the program anew, which cures many a fault by
// chance. So such a rule, if it was only learned, cannot clear the library of what bytes decide.
static void review_rule(struct hearing *hearing)
{
    const struct rule *rule = hearing->rule;
    if (!rule || rule->source != SOURCE_FAULT || rule_has(rule, TRAIT_SIZES | TRAIT_REFUSABLE) ||
        !fault_kind_has(hearing->fault->kind, FAULT_HAS_BOUNDS))
        return;
    struct grounds by_rule = hearing->grounds;
    call_judge_without_rule(hearing);
    if (!hearing->grounds.by_data || hearing->grounds.blame) {
        hearing->grounds = by_rule;
        experiment_adopt(&hearing->experiment, hearing->prog,
                         fault_call(hearing->fault, hearing->prog)->index, hearing->fault);
    } else if (hearing->fault->is_write || hearing->fault->kind != FAULT_OVERRUN) {
        hearing->grounds.doubt = "But it breaks a rule that was learned.";
    }
}

struct grounds verdict_reach(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                             bool shrinks, struct arena *arena)
{
    if (!fault_call(fault, prog))
        return (struct grounds){.breach = "The fault is in no call of the library."};
    struct hearing hearing = {.prog = prog, .fault = fault, .shrinks = shrinks, .arena = arena};
    double meter = 0;
    experiment_open(&hearing.experiment, learner, 0);
    hearing.experiment.meter = &meter;
    // So that a verdict does not depend on what was judged before it.
    learner->rng.state = 0;
    adopt(&hearing);
    if (!settle_by_rules(&hearing))
        call_judge(&hearing);
    else if (asks_for_much(&hearing))
        hearing.grounds.breach = "The caller asked for this much time or memory.";
    else if (verdict_is_contested(hearing.rule, arena))
        call_judge_without_rule(&hearing);
    else
        review_rule(&hearing);
    take_base(&hearing);
    experiment_close(&hearing.experiment);
    return hearing.grounds;
}
