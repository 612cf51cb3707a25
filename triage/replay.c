#include "triage/replay.h"

#include "base/clock.h"
#include "learn/fault.h"
#include "prog/shrink.h"

enum {
    PATIENT_MS = 1000,
    MOST_PASSES = 3,
};

static bool replay(struct learner *learner, const struct prog *prog, bool patient,
                   struct shared_fault *fault)
{
    learner->run_flags = 0;
    const struct shared_run *run =
        learner_run_for(learner, prog, RUN_FRESH, patient ? PATIENT_MS : LEARNER_TIMEOUT_MS);
    *fault = run->outcome == OUTCOME_FAULT ? run->fault : (struct shared_fault){0};
    if (fault->kind == FAULT_TIMEOUT || fault->kind == FAULT_MEMORY || fault->kind == FAULT_STACK)
        return true;
    // The exact heap stops at the first wrong access, which may be long before the crash.
    run = learner_run_for(learner, prog, RUN_FRESH | RUN_EXACT, PATIENT_MS);
    if (run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_TIMEOUT &&
        (!fault->kind || fault_signature(&run->fault, prog) != fault_signature(fault, prog))) {
        *fault = run->fault;
        learner->run_flags = RUN_EXACT;
    }
    return fault->kind != FAULT_NONE;
}

bool replay_fault(struct learner *learner, struct prog *prog, bool patient,
                  struct shared_fault *fault)
{
    if (!replay(learner, prog, patient, fault))
        return false;
    if (!fault_leave_loop(prog, fault))
        return true;
    // A loop that takes long has only been asked for much.
    return replay(learner, prog, patient, fault) && fault_call(fault, prog);
}

// Drops what comes after the fault, and tracks the call that has it, which shrinking then spares.
static void end_at_fault(struct prog *prog, const struct shared_fault *fault)
{
    const struct stmt *call = fault_call(fault, prog);
    if (!call)
        return;
    prog->count = fault->statement + 1;
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_CALL)
            prog->stmts[i]->flags = prog->stmts[i] == call ? STMT_TRACKED : 0;
}

void replay_shrink(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                   double seconds)
{
    struct shrinker shrinker = {0};
    double deadline = clock_now() + seconds;
    uint64_t signature = fault_signature(fault, prog);
    // Smaller values may let another call go, so it is worth going round again.
    bool shrank = fault_call(fault, prog);
    for (int pass = 0; shrank && pass < MOST_PASSES; pass++) {
        shrank = false;
        end_at_fault(prog, fault);
        shrink_start(&shrinker, prog, learner->rules, true);
        while (clock_now() < deadline && shrink_next(&shrinker)) {
            const struct shared_run *run = learner_run(learner, &shrinker.candidate, 0);
            bool same = run->outcome == OUTCOME_FAULT &&
                        fault_signature(&run->fault, &shrinker.candidate) == signature;
            if (same)
                *fault = run->fault;
            shrank |= same;
            shrink_judge(&shrinker, same);
        }
        prog_copy(prog, &shrinker.best);
    }
    shrink_free(&shrinker);
}
