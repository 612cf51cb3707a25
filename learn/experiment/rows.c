// A library may abort on a row that it dislikes, as on a default that does not parse. That is a
// mistake in the program's source, and it would keep every call behind the table from being made.
#include "learn/experiment/catalogue.h"

// The first argument is mostly the row's name, and without one the table would just end early.
static bool is_optional(const struct experiment *experiment, const struct site *site)
{
    return experiment_function(experiment, site)->macro == MACRO_VALUE && site->path.depth == 1 &&
           site->path.steps[0] > 0 && site->type->kind == TYPE_POINTER &&
           site->kind != VALUE_ZERO && !experiment_rule(experiment, site, RULE_NON_NULL) &&
           !experiment_rule(experiment, site, RULE_TERMINATED);
}

// Runs with null for each optional argument but `spared`. False if there is none.
static bool try_without(struct experiment *experiment, const struct site *spared)
{
    bool is_any = false;
    experiment_begin(experiment);
    FOR_SITES (site, experiment)
        is_any |= is_optional(experiment, site) &&
                  (site == spared || experiment_set_null(experiment, site));
    if (is_any)
        experiment_run(experiment, 0);
    return is_any;
}

// One text in particular may be a finding.
static bool aborts_on_other_text(struct experiment *experiment, const struct site *site)
{
    if (!site_is_data(experiment, site))
        return true;
    experiment_begin(experiment);
    FOR_SITES (other, experiment)
        if (other != site && is_optional(experiment, other))
            experiment_set_null(experiment, other);
    return experiment_set_text(experiment, site, "} =") && experiment_run(experiment, 0) &&
           experiment_faulted_alike(experiment);
}

bool rows_find_refused(struct experiment *experiment)
{
    // Several rows may be at fault, so all are cured first, and then each is tried alone.
    if (!try_without(experiment, NULL) || !experiment_finished(experiment))
        return false;
    bool learned = false;
    FOR_SITES (site, experiment) {
        if (!is_optional(experiment, site) || !try_without(experiment, site) ||
            !experiment_faulted_alike(experiment) || !aborts_on_other_text(experiment, site))
            continue;
        struct lesson lesson = experiment_lesson(experiment, site, RULE_NULL);
        learned |= teach(experiment->learner, &lesson, "with a made-up value, %s",
                         experiment_symptom(experiment));
    }
    return learned;
}
