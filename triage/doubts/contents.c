// Doubts about what a container holds, where the program has put nothing in it.
#include "api/lexicon.h"
#include "triage/doubts/doubt.h"

#include <string.h>

// A function that divides is not expected to have a result for zero.
bool doubt_divisor(struct experiment *experiment, struct judgement *judgement)
{
    const char *name = experiment->call->function->name;
    return experiment->fault.kind == FAULT_DIVIDE && name_means(name, MEANING_DIVISION) &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "%s is asked for a division that has no result.", name);
}

static bool is_zero_size(const struct experiment *experiment, const struct site *site)
{
    return site->call != experiment->call->index && site->path.depth == 1 && site_is_number(site) &&
           !site->bits && site->type->size == sizeof(size_t) &&
           experiment_function(experiment, site)->result->kind == TYPE_POINTER;
}

bool doubt_empty_object(struct experiment *experiment, struct judgement *judgement)
{
    if (experiment->fault.kind != FAULT_HEAP_OVERFLOW ||
        !strstr(experiment->fault.message, "a block of 0 bytes"))
        return false;
    const struct site *changed = NULL;
    experiment_begin(experiment);
    for (const struct site *site = experiment->sites;
         site < experiment->sites + experiment->site_count; site++)
        changed = is_zero_size(experiment, site) && experiment_set_int(experiment, site, 1)
                      ? site
                      : changed;
    if (!changed)
        return false;
    experiment_run(experiment, 0);
    return experiment_finished(experiment) &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "It needs an object that is empty, by 0 for %s.",
                          doubt_name_site(experiment, changed));
}

// The function that is named with `calloc` for this one's `alloc` or `malloc`; else NULL.
static const struct function *clearing_twin(struct experiment *experiment,
                                            const struct function *function)
{
    const char *name = function->name, *word = strstr(name, "alloc");
    if (!word)
        return NULL;
    int before = (int)(word - name) - (word > name && word[-1] == 'm');
    const struct function *twin =
        api_function(experiment->learner->api,
                     arena_format(&experiment->trial.arena, "%.*sc%s", before, name, word));
    bool is_alike =
        twin && twin->result == function->result && twin->param_count == function->param_count;
    for (uint32_t i = 0; is_alike && i < function->param_count; i++)
        is_alike = twin->params[i].type == function->params[i].type;
    return is_alike ? twin : NULL;
}

bool doubt_unset_contents(struct experiment *experiment, struct judgement *judgement)
{
    const struct function *maker = NULL;
    experiment_begin(experiment);
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        struct stmt *call = experiment->mirror[i];
        const struct function *twin =
            call->kind == STMT_CALL ? clearing_twin(experiment, call->function) : NULL;
        if (twin) {
            maker = call->function;
            call->function = twin;
        }
    }
    if (!maker)
        return false;
    experiment_run(experiment, 0);
    return experiment_finished(experiment) &&
           doubt_conclude(judgement, VERDICT_MISUSE,
                          "The program uses contents that %s leaves unset.", maker->name);
}
