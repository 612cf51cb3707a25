// What the call does depends on memory that nothing has written. That is the library's fault unless
// the memory was the caller's to fill, or the value is not one for the caller to read. Since the
// first can seldom be ruled out, it is never a bug.
#include "learn/experiment/results.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "runner/fault.h"
#include "triage/judge/inquiry.h"

#include <string.h>

// Whether the block grows with a number that its allocator is given, as room for the caller does.
static bool is_sized_by_caller(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    FOR_SITES (site, experiment) {
        if (site->call != experiment->fault.allocator || !site_is_number(site))
            continue;
        experiment_begin(experiment);
        if (experiment_set_int(experiment, site, 2 * site->bits + ORDINARY / 64) &&
            experiment_run(experiment, 0)->fault.kind == FAULT_UNINITIALISED &&
            experiment->run->fault.address > experiment->fault.address)
            return true;
    }
    return false;
}

static bool ask_room(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    const struct function *maker = fault->allocator <= experiment->call->index
                                       ? experiment->base.stmts[fault->allocator]->function
                                       : NULL;
    if (!maker)
        return false;
    bool is_earlier = fault->allocator != fault->statement;
    if (name_means(maker->name, MEANING_ROOM_MAKER) && (!is_earlier || is_sized_by_caller(inquiry)))
        return inquiry_breach(inquiry, NULL, "The memory that %s gives is for the caller to fill.",
                              maker->name) &&
               inquiry_blame_call(inquiry, maker);
    if (is_earlier && is_sized_by_caller(inquiry))
        inquiry_doubt(inquiry,
                      "But the caller tells %s how much to allocate, and may be meant to fill it.",
                      maker->name);
    return false;
}

// Whether an integer that the call gives may say that the value ends by this offset.
static bool may_end_before(const struct experiment *experiment, uint64_t offset)
{
    const struct shared_run *run = experiment->run;
    for (const struct shared_event *event = run->events; event < run->events + run->event_count;
         event++) {
        bool is_output = event->call == experiment->call->index &&
                         event->subject < experiment->base.count &&
                         (event->kind == EVENT_RESULT || event->kind == EVENT_WROTE);
        const struct stmt *stmt = is_output ? experiment->base.stmts[event->subject] : NULL;
        if (stmt && stmt->type && stmt->type->kind == TYPE_INT && event->value <= offset &&
            (event->kind == EVENT_WROTE ? stmt_takes(experiment->call, stmt) : event->value > 1))
            return true;
    }
    return false;
}

// Whether a zero may end the array before the offset, for all that the run shows.
static bool may_be_terminated(const struct experiment *experiment)
{
    const struct shared_fault *fault = &experiment->fault;
    const struct shared_event *event =
        experiment_event(experiment, EVENT_WROTE, experiment->call, fault->object);
    return !event || fault->object_offset > event->size ||
           memchr(event->bytes, 0, (size_t)fault->object_offset);
}

static bool ask_value(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    const struct stmt *call = experiment->call, *object = experiment->base.stmts[fault->object];
    inquiry_observe(inquiry);
    if (object != call && results_call_failed(experiment->rules, experiment->run, call))
        return inquiry_breach(inquiry, NULL,
                              "%s has failed, so its arguments hold nothing to read.",
                              call->function->name);
    if (fault->aspect == ASPECT_TEXT &&
        (!type_is_char(object->type->target) || fault->allocator < fault->statement ||
         may_end_before(experiment, fault->address)))
        inquiry_doubt(inquiry, "But those bytes may not be meant as a string.");
    else if (stmt_is_array(object) &&
             may_end_before(experiment,
                            (uint64_t)fault->object_offset / MAX_OF(stmt_unit_size(object), 1)))
        inquiry_doubt(inquiry, "But that may be past the length that %s gives.",
                      call->function->name);
    else if (stmt_is_array(object) && may_be_terminated(experiment))
        inquiry_doubt(inquiry, "But that may be past a terminator.");
    else if (fault->aspect == ASPECT_POINTEE ||
             type_is_record(stmt_is_array(object) ? object->type->target : object->type))
        inquiry_doubt(inquiry, "But that field may not be in use.");
    return false;
}

bool fills_ask(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct shared_fault *fault = &experiment->fault;
    if (fault->kind != FAULT_UNINITIALISED)
        return false;
    if (ask_room(inquiry) || (fault->object < experiment->base.count && ask_value(inquiry)))
        return true;
    if (fault->aspect == ASPECT_PATH)
        inquiry_doubt(inquiry, "But nothing that it gives was seen to differ.");
    // On untuned libraries, two in three were so.
    inquiry_doubt(inquiry, "But the caller may be meant to set that memory first.");
    return inquiry_prove(inquiry, NULL, "When fresh memory holds other bytes, %s differs in %s.",
                         experiment->call->function->name, fault_aspect(fault));
}
