#include "triage/verdict.h"

#include "learn/fault.h"
#include "learn/infer.h"
#include "prog/refine.h"
#include "triage/replay.h"
#include "triage/suspects.h"

#include <stdio.h>
#include <string.h>

// By the lab's meter.
#define SHRINK_SECONDS 1.5
#define EXPERIMENT_SECONDS 3.0

enum {
    MOST_ROUNDS = 5,
};

// A library could check these cheaply, and many do. It cannot check a length or a lifetime.
static bool could_be_refused(const struct rule *rule)
{
    if (!rule)
        return false;
    return rule->kind == RULE_NON_NULL || rule->kind == RULE_NON_ZERO ||
           (rule->kind == RULE_RANGE && rule->operands[1].kind == OPERAND_NUMBER);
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
static bool faults_when_mended(struct lab *lab)
{
    for (int tries = 0; tries < TRIES; tries++) {
        lab_begin(lab);
        if (!lab_refine(lab))
            continue;
        lab_run(lab, 0);
        if (lab_faulted_alike(lab)) {
            lab_adopt_trial(lab);
            return true;
        }
    }
    return false;
}

static void adopt_shrunk(struct lab *lab, struct prog *prog, struct shared_fault *fault)
{
    lab_allow(lab, SHRINK_SECONDS);
    replay_shrink(lab, prog, fault);
    lab_adopt(lab, prog, fault_call(fault, prog)->index, fault);
    lab_allow(lab, EXPERIMENT_SECONDS);
}

static void take_base(const struct lab *lab, struct prog *prog, struct shared_fault *fault)
{
    prog_copy(prog, &lab->base);
    *fault = lab->fault;
}

// True if some rule, old or new, settles it.
static bool settle_by_rules(struct lab *lab, struct prog *prog, struct shared_fault *fault,
                            struct judgement *judgement)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        lab_begin(lab);
        if (verdict_by_rules(&lab->trial, lab->learner->rules, judgement)) {
            if (!faults_when_mended(lab))
                return true;
            take_base(lab, prog, fault);
            adopt_shrunk(lab, prog, fault);
        }
        lab_allow(lab, EXPERIMENT_SECONDS);
        if (!infer(lab))
            break;
    }
    lab_begin(lab);
    return verdict_by_rules(&lab->trial, lab->learner->rules, judgement);
}

void verdict_reach(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                   struct judgement *judgement)
{
    if (!fault_call(fault, prog)) {
        *judgement = (struct judgement){.verdict = VERDICT_MISUSE,
                                        .reason = "The fault is in no call of the library."};
        return;
    }
    struct lab lab;
    double meter = 0;
    lab_open(&lab, learner, 0);
    lab.meter = &meter;
    adopt_shrunk(&lab, prog, fault);
    if (!settle_by_rules(&lab, prog, fault, judgement)) {
        lab_allow(&lab, EXPERIMENT_SECONDS);
        suspects_question(&lab, judgement);
        take_base(&lab, prog, fault);
    } else if (fault->kind == FAULT_TIMEOUT || fault->kind == FAULT_MEMORY ||
               fault->kind == FAULT_STACK) {
        // No library is expected to refuse work that is merely large.
        if (judgement->verdict == VERDICT_HARDENING && !strstr(judgement->rule, "$non_zero"))
            blame_conclude(judgement, VERDICT_MISUSE,
                           "The caller asked for this much time or memory.");
    }
    lab_close(&lab);
}
