#include "triage/programs/verdict.h"

#include "learn/experiment/infer.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"
#include "triage/doubts/doubts.h"
#include "triage/programs/replay.h"

#include <stdio.h>
#include <string.h>

// By the experiment's meter.
#define SHRINK_SECONDS 1.5
#define EXPERIMENT_SECONDS 3.0

enum {
    MOST_ROUNDS = 5,
};

// A library cannot check a range that ends at another place, such as a length.
static bool could_be_refused(const struct rule *rule)
{
    return rule && rule_has(rule, TRAIT_REFUSABLE) && rule->operands[1].kind == OPERAND_NUMBER;
}

bool verdict_by_rules(struct prog *prog, const struct rules *rules, struct judgement *judgement)
{
    struct breach breach;
    if (refine_check(prog, rules, &breach))
        return false;
    *judgement = (struct judgement){.verdict = could_be_refused(breach.rule) ? VERDICT_HARDENING
                                                                             : VERDICT_MISUSE};
    judgement->is_learned_range = could_be_refused(breach.rule) &&
                                  breach.rule->kind == RULE_RANGE &&
                                  breach.rule->source == SOURCE_FAULT;
    struct buffer line = {0};
    if (breach.rule)
        rule_print(breach.rule, &line);
    snprintf(judgement->rule, sizeof judgement->rule, "%s", breach.rule ? buffer_text(&line) : "");
    buffer_free(&line);
    const struct function *function = breach.stmt->function;
    snprintf(judgement->reason, sizeof judgement->reason, "%s%s, %s%s.",
             function ? "In the call of " : "In the program", function ? function->name : "",
             breach.why,
             judgement->verdict == VERDICT_HARDENING ? ", which the library could refuse" : "");
    return true;
}

// A program may break a rule that has nothing to do with its fault. If it faults alike once it is
// mended, the mended one becomes the base.
static bool faults_when_mended(struct experiment *experiment)
{
    for (int tries = 0; tries < TRIES; tries++) {
        experiment_begin(experiment);
        if (!experiment_refine(experiment))
            continue;
        experiment_run(experiment, 0);
        if (experiment_faulted_alike(experiment)) {
            experiment_adopt_fault(experiment, &experiment->trial, experiment->run);
            return true;
        }
    }
    return false;
}

static void adopt_shrunk(struct experiment *experiment, struct prog *prog,
                         struct shared_fault *fault)
{
    experiment_allow(experiment, SHRINK_SECONDS);
    replay_shrink(experiment, prog, fault);
    experiment_adopt(experiment, prog, fault_call(fault, prog)->index, fault);
    experiment_allow(experiment, EXPERIMENT_SECONDS);
}

static void take_base(const struct experiment *experiment, struct prog *prog,
                      struct shared_fault *fault)
{
    prog_copy(prog, &experiment->base);
    *fault = experiment->fault;
}

// True if some rule, old or new, settles it.
static bool settle_by_rules(struct experiment *experiment, struct prog *prog,
                            struct shared_fault *fault, struct judgement *judgement)
{
    infer_review(experiment);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        experiment_begin(experiment);
        if (verdict_by_rules(&experiment->trial, experiment->learner->rules, judgement)) {
            if (!faults_when_mended(experiment))
                return true;
            take_base(experiment, prog, fault);
            adopt_shrunk(experiment, prog, fault);
        }
        experiment_allow(experiment, EXPERIMENT_SECONDS);
        if (!infer(experiment))
            break;
    }
    experiment_begin(experiment);
    return verdict_by_rules(&experiment->trial, experiment->learner->rules, judgement);
}

void verdict_reach(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                   struct judgement *judgement)
{
    if (!fault_call(fault, prog)) {
        *judgement = (struct judgement){.verdict = VERDICT_MISUSE,
                                        .reason = "The fault is in no call of the library."};
        return;
    }
    struct experiment experiment;
    double meter = 0;
    experiment_open(&experiment, learner, 0);
    experiment.meter = &meter;
    adopt_shrunk(&experiment, prog, fault);
    if (!settle_by_rules(&experiment, prog, fault, judgement)) {
        experiment_allow(&experiment, EXPERIMENT_SECONDS);
        doubts_question(&experiment, judgement);
        take_base(&experiment, prog, fault);
    } else if (fault_kind_has(fault->kind, FAULT_IS_COST)) {
        // No library is expected to refuse work that is merely large.
        if (judgement->verdict == VERDICT_HARDENING && !strstr(judgement->rule, "$non_zero"))
            doubt_conclude(judgement, VERDICT_MISUSE,
                           "The caller asked for this much time or memory.");
    }
    experiment_close(&experiment);
}
