// A library that checks its allocations and misses one has a bug. One that does not has made a
// choice.
#include "learn/oracles/failures.h"
#include "prog/generate/release.h"
#include "prog/text/text.h"
#include "triage/judge/inquiry.h"

#include <string.h>

static bool blame_choice(struct inquiry *inquiry, const char *sentence)
{
    inquiry->grounds.oddity = sentence;
    inquiry->grounds.blame = arena_format(inquiry->arena, "failed_%s any",
                                          text_failure_names[inquiry->experiment->fault.failure]);
    return true;
}

static bool ask_choice(struct inquiry *inquiry)
{
    const struct shared_fault *fault = &inquiry->experiment->fault;
    if (fault->kind == FAULT_ABORT || fault->kind == FAULT_TRAP)
        return blame_choice(
            inquiry, arena_format(inquiry->arena,
                                  "The library ends the process on purpose after a failed %s.",
                                  text_failure_names[fault->failure]));
    if (fault->failure != FAILURE_ALLOCATION)
        return false;
    if (inquiry->experiment->base.api->lacks_exceptions && fault->throwers)
        return blame_choice(inquiry, "The library is built without exceptions, so it does not mean "
                                     "to survive a failed `new`.");
    struct care care = failures_survey(inquiry->experiment->learner);
    return !failures_are_checked(care) &&
           blame_choice(inquiry,
                        arena_format(inquiry->arena,
                                     "The library does not seem to check its allocations: %u of "
                                     "the %u that were made to fail ended the process.",
                                     care.missed, care.missed + care.handled));
}

// A maintainer cannot mend what another library does with its own allocations.
static void doubt_dependency(struct inquiry *inquiry)
{
    const struct shared_fault *fault = &inquiry->experiment->fault;
    const char *inner = NULL, *outer = NULL;
    for (uint32_t i = 0; i < fault->frame_count; i++) {
        outer = fault->frames[i].in_library ? fault->frames[i].module : outer;
        inner = inner ? inner : outer;
    }
    // An inline function is in the harness.
    if (inner && strcmp(inner, outer) != 0 && strcmp(outer, "harness") != 0)
        inquiry_doubt(inquiry, "But that is in %s, which may be the one at fault.", inner);
}

bool care_ask(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct stmt *failing = prog_find_failure(&experiment->base);
    uint32_t kind = experiment->fault.failure;
    if (!kind || !failing)
        return false;
    if (ask_choice(inquiry))
        return true;
    experiment_begin(experiment);
    prog_drop_failures(&experiment->trial);
    experiment_run(experiment, 0);
    if (experiment_faulted(experiment) && experiment->run->fault.kind == experiment->fault.kind)
        inquiry_doubt(inquiry, "But it faults too when nothing fails.");
    doubt_dependency(inquiry);
    // Nothing has asked whether the library knew where that ends.
    if (experiment->fault.kind == FAULT_OVERRUN)
        inquiry_doubt(inquiry,
                      "But the memory is the caller's, and may be too small for the call.");
    for (uint32_t i = failing->index + 1; i <= experiment->call->index; i++) {
        const struct stmt *later = experiment->base.stmts[i];
        if (later->kind == STMT_CALL && !release_object(experiment->rules, later))
            inquiry_doubt(inquiry, "But %s is called after the failure.", later->function->name);
    }
    inquiry_prove(inquiry, NULL, "It happens when %s %u of %s fails%s.", text_failure_names[kind],
                  failing->count, failing->function->name,
                  kind == FAILURE_ALLOCATION
                      ? ", though the library copes with other failed allocations"
                      : "");
    return experiment->fault.kind != FAULT_LEAK;
}
