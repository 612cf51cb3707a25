// That a pair has held on many inputs does not show that it must hold on all. Only the user can say
// so.
#include "learn/oracles/pairs.h"
#include "triage/judge/inquiry.h"

bool trips_ask(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct stmt *doer = prog_call_before(&experiment->base, experiment->call);
    if (experiment->fault.kind != FAULT_ROUND_TRIP || !doer)
        return false;
    const struct function *undoer = experiment->call->function;
    const struct rule *rule = pairs_find_rule(experiment->rules, doer->function, undoer);
    if (!rule || rule->source != SOURCE_USER)
        inquiry_doubt(inquiry,
                      "But nothing promises that it must. If it should, add to user.rules: func "
                      "%s[$ret] = $undoes(%s)",
                      undoer->name, doer->function->name);
    return inquiry_prove(inquiry, NULL, "%s %s %s, and fails to for this input.", undoer->name,
                         rule && rule->source == SOURCE_USER ? "is said in user.rules to undo"
                                                             : "seems to undo",
                         doer->function->name);
}
