// Faults that need a callback's body. A header seldom says what a callback may do, nor for which
// of the callbacks that get a handle a function is meant.
#include "triage/judge/inquiry.h"

#include "prog/body.h"
#include "prog/generate/lifetime.h"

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

bool bodies_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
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
    if (reentry)
        inquiry->grounds.gap = arena_format(
            inquiry->arena,
            "It needs %s to be called from a callback of %s, which may not allow that.",
            reentry->function->name, caller);
    return reentry;
}

void bodies_object(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    bool is_telling =
        inquiry->grounds.by_data ||
        (!inquiry->is_by_state && fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS));
    if (body_find(&experiment->base) && !is_telling)
        inquiry_doubt(inquiry, "But %s may not be meant for this callback.",
                      experiment->call->function->name);
}
