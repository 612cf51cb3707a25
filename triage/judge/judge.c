#include "triage/judge/judge.h"

#include "runner/fault.h"
#include "triage/judge/inquiry.h"

// By the experiment's meter.
#define QUESTION_SECONDS 2.0

static bool ask_declarations(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct function *last = experiment->call->function;
    if (experiment->fault.kind == FAULT_EXPECTED)
        return inquiry_prove(
            inquiry, NULL, "Legal calls make %s give a result that an assert forbids.", last->name);
    if (experiment->fault.kind == FAULT_ABORT && last->noreturn)
        return inquiry_breach(inquiry, NULL, "%s is declared not to return.", last->name);
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct function *function = experiment->base.stmts[i]->function;
        if (function && name_means(function->name, MEANING_UNCHECKED))
            inquiry_doubt(inquiry, "But the name of %s leaves the checks to its caller.",
                          function->name);
        // That it is internal is only a guess from its name and its header.
        if (function && function->is_internal)
            inquiry_doubt(inquiry, "But %s may not be meant for applications.", function->name);
        if (function && function->privacy)
            return inquiry_oddity(inquiry, NULL,
                                  "It needs %s, which is not meant for applications.",
                                  function->name) &&
                   inquiry_blame_call(inquiry, function);
    }
    customs_object(inquiry);
    return false;
}

static bool ask_earlier_variant(struct inquiry *inquiry)
{
    return states_ask_variant(inquiry, false);
}

// The library has taken the program's values without a crash, so they are not in question.
static struct grounds judge_sought(struct inquiry *inquiry)
{
    static bool (*const questions[])(struct inquiry *) = {
        ask_declarations, directions_ask, history_ask, care_ask, leaks_ask, fills_ask, trips_ask,
    };
    bool is_settled = false;
    for (size_t i = 0; !is_settled && i < COUNT_OF(questions); i++) {
        experiment_allow(inquiry->experiment, QUESTION_SECONDS);
        is_settled = questions[i](inquiry);
    }
    return inquiry->grounds;
}

struct grounds judge_fault(struct experiment *experiment, struct arena *arena)
{
    static bool (*const questions[])(struct inquiry *) = {
        // What can blame the caller,
        ask_declarations,
        assertions_ask_habit,
        directions_ask,
        tables_ask,
        bodies_ask,
        origins_ask,
        history_ask,
        customs_ask_lenders,
        oddities_ask,
        ask_earlier_variant,
        sizes_ask,
        // and what can clear it.
        inputs_ask_bytes,
        customs_ask,
        assertions_ask,
        inputs_ask_repeats,
        choices_ask,
        states_ask,
        origins_ask_ignorance,
    };
    struct inquiry inquiry = {experiment, arena, .grounds = {0}};
    if (fault_is_sought(&experiment->fault))
        return judge_sought(&inquiry);
    bool is_settled = false;
    for (size_t i = 0; !is_settled && i < COUNT_OF(questions); i++) {
        experiment_allow(experiment, QUESTION_SECONDS);
        is_settled = questions[i](&inquiry);
    }
    struct grounds *grounds = &inquiry.grounds;
    if (inquiry.suspicion.breach && !grounds->breach && !grounds->oddity &&
        (!grounds->proof || inquiry.is_by_state))
        return inquiry.suspicion;
    if (grounds->proof) {
        experiment_allow(experiment, QUESTION_SECONDS);
        objections_raise(&inquiry);
    } else if (!grounds->blame) {
        // Nothing tells such faults of one function apart.
        inquiry_blame_call(&inquiry, experiment->call->function);
    }
    return inquiry.grounds;
}
