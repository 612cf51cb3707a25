// Doubts about what a container holds, where the program has put nothing in it.
#include "prog/names.h"
#include "triage/blame.h"

#include <string.h>

// A function that divides is not expected to have a result for zero.
bool blame_divisor(struct lab *lab, struct judgement *judgement)
{
    const char *name = lab->call->function->name;
    return lab->fault.kind == FAULT_DIVIDE &&
           name_has(name, "div divide divrem divmod mod modulo rem remainder") &&
           blame_conclude(judgement, VERDICT_HARDENING,
                          "%s is asked for a division that has no result.", name);
}

static bool is_zero_size(const struct lab *lab, const struct site *site)
{
    return site->call != lab->call->index && site->path.depth == 1 && site_is_number(site) &&
           !site->bits && site->type->size == sizeof(size_t) &&
           lab_function(lab, site)->result->kind == TYPE_POINTER;
}

bool blame_empty_object(struct lab *lab, struct judgement *judgement)
{
    if (lab->fault.kind != FAULT_HEAP_OVERFLOW || !strstr(lab->fault.message, "a block of 0 bytes"))
        return false;
    const struct site *changed = NULL;
    lab_begin(lab);
    for (const struct site *site = lab->sites; site < lab->sites + lab->site_count; site++)
        changed = is_zero_size(lab, site) && lab_set_int(lab, site, 1) ? site : changed;
    if (!changed)
        return false;
    lab_run(lab, 0);
    return lab_finished(lab) && blame_conclude(judgement, VERDICT_HARDENING,
                                               "It needs an object that is empty, by 0 for %s.",
                                               blame_name_site(lab, changed));
}

// The function that is named with `calloc` for this one's `alloc` or `malloc`; else NULL.
static const struct function *clearing_twin(struct lab *lab, const struct function *function)
{
    const char *name = function->name, *word = strstr(name, "alloc");
    if (!word)
        return NULL;
    int before = (int)(word - name) - (word > name && word[-1] == 'm');
    const struct function *twin = api_function(
        lab->learner->api, arena_format(&lab->trial.arena, "%.*sc%s", before, name, word));
    bool is_alike =
        twin && twin->result == function->result && twin->param_count == function->param_count;
    for (uint32_t i = 0; is_alike && i < function->param_count; i++)
        is_alike = twin->params[i].type == function->params[i].type;
    return is_alike ? twin : NULL;
}

bool blame_unset_contents(struct lab *lab, struct judgement *judgement)
{
    const struct function *maker = NULL;
    lab_begin(lab);
    for (uint32_t i = 0; i < lab->call->index; i++) {
        struct stmt *call = lab->mirror[i];
        const struct function *twin =
            call->kind == STMT_CALL ? clearing_twin(lab, call->function) : NULL;
        if (twin) {
            maker = call->function;
            call->function = twin;
        }
    }
    if (!maker)
        return false;
    lab_run(lab, 0);
    return lab_finished(lab) &&
           blame_conclude(judgement, VERDICT_MISUSE,
                          "The program uses contents that %s leaves unset.", maker->name);
}
