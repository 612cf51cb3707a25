// Faults that need a callback's body. A header seldom says what a callback may do, nor for which
// of the callbacks that get a handle a function is meant.
#include "triage/judge/inquiry.h"

#include "prog/body.h"
#include "prog/generate/lifetime.h"
#include "runner/fault.h"

// The call of the body that freed the block of an object that was calling back; else NULL. This
// needs no rule to say that the function releases.
static const struct stmt *find_release(struct inquiry *inquiry, const struct stmt *enter)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct prog *base = &experiment->base;
    inquiry_observe(inquiry);
    for (uint32_t i = 0; i < experiment->run->event_count; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_FREED && event->call > enter->index && event->call < base->count &&
            base->stmts[event->call]->kind == STMT_CALL && event->subject < event->call &&
            base->stmts[event->subject]->life.is_busy &&
            stmt_takes(base->stmts[event->call], base->stmts[event->subject]))
            return base->stmts[event->call];
    }
    return NULL;
}

// A fault after the callback has returned goes by the body's last call, which need have no part in
// it.
static void drop_bystanders(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    uint32_t first = body_find(&experiment->base)->index + 1;
    for (uint32_t i = first; i < experiment->call->index; i++) {
        if (experiment->base.stmts[i]->kind != STMT_CALL)
            continue;
        experiment_begin(experiment);
        prog_end_at(&experiment->trial, i, experiment->mirror[i]);
        const struct shared_fault *fault = &experiment_run(experiment, 0)->fault;
        if (experiment_faulted(experiment) && fault->is_after_body &&
            fault->kind == experiment->fault.kind &&
            fault_place(fault) == fault_place(&experiment->fault)) {
            inquiry_adopt_trial(inquiry);
            return;
        }
    }
}

bool bodies_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    if (experiment->fault.is_after_body && body_find(&experiment->base))
        drop_bystanders(inquiry);
    const struct stmt *enter = body_find(&experiment->base);
    if (!enter)
        return false;
    const struct stmt *reentry = body_find_reentry(&experiment->base, experiment->rules);
    const struct stmt *release = find_release(inquiry, enter);
    const char *caller = body_call(enter)->function->name;
    if (release)
        return inquiry_breach(inquiry, NULL,
                              "The callback has %s free an object that %s is still at work on.",
                              release->function->name, caller) &&
               inquiry_blame_call(inquiry, release->function);
    if (!reentry)
        return false;
    const char *deed = reentry->kind == STMT_CALL ? arena_format(inquiry->arena, "%s to be called",
                                                                 reentry->function->name)
                                                  : "an object that is in use to be changed";
    inquiry->grounds.gap =
        arena_format(inquiry->arena, "It needs %s from a callback of %s, which may not allow that.",
                     deed, caller);
    return true;
}

// Whether the library passes this struct to some callback, to be worked on there.
static bool is_lent_to_callbacks(const struct api *api, const struct type *record)
{
    for (uint32_t i = 0; i < api->header_type_count; i++) {
        const struct type *type = api->types[i];
        for (uint32_t j = 0; type->kind == TYPE_FUNCTION && j < type->members->count; j++) {
            const struct type *param = type->members->items[j].type;
            if (param->kind == TYPE_POINTER && !param->const_target &&
                param->target->canon == record->canon)
                return true;
        }
    }
    return false;
}

// A function that works on such a struct may take only the library's own, from inside the callback.
static void doubt_imitation(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_LAST_SITES (site, experiment) {
        const struct stmt *object = site_loaded_object(experiment, site);
        const struct type *type = object ? stmt_unit_type(object) : NULL;
        if (type && site->path.depth == 1 && site->path.steps[0] == 0 && !site->is_initialised &&
            type->kind == TYPE_STRUCT && type_holds_pointers(type) &&
            is_lent_to_callbacks(experiment->base.api, type))
            inquiry_doubt(inquiry, "But %s may have to be one that a callback is given.",
                          inquiry_name(inquiry, site));
    }
}

void bodies_object(struct inquiry *inquiry)
{
    if (!inquiry->grounds.by_data)
        doubt_imitation(inquiry);
    const struct experiment *experiment = inquiry->experiment;
    bool is_telling =
        inquiry->grounds.by_data ||
        (!inquiry->is_by_state && fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS));
    if (body_find(&experiment->base) && !is_telling)
        inquiry_doubt(inquiry, "But %s may not be meant for this callback.",
                      experiment->call->function->name);
}
