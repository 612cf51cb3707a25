#include "triage/programs/replay.h"

#include "learn/experiment/reach.h"
#include "prog/refine/refine.h"
#include "prog/refine/shrink.h"
#include "runner/fault.h"

#include <signal.h>

#define MINIMISE_SECONDS 20.0

enum {
    PATIENT_MS = 1000,
    MOST_PASSES = 3,
};

static const struct shared_run *run_afresh(struct learner *learner, const struct prog *prog,
                                           unsigned flags, uint32_t timeout_ms)
{
    const struct shared_run *run = learner_run(learner, prog, RUN_FRESH | flags, timeout_ms);
    if (run->fault.kind != FAULT_LOST || run->fault.signal != SIGKILL)
        return run;
    // The system may have been short of memory. The program is to blame only if it happens again.
    return learner_run(learner, prog, RUN_FRESH | flags, timeout_ms);
}

static enum hindrance find_hindrance(const struct shared_run *run, const struct prog *prog)
{
    if (run->outcome == OUTCOME_NO_VALUE && run->statement < prog->count &&
        prog->stmts[run->statement]->kind == STMT_FILE)
        return HINDRANCE_FILE;
    if (run->outcome == OUTCOME_REFUSED)
        return HINDRANCE_REFUSAL;
    return run->outcome == OUTCOME_BLOCKED ? HINDRANCE_WAIT : HINDRANCE_NONE;
}

static struct replay replay_whole(struct learner *learner, const struct prog *prog, bool patient)
{
    learner->run_flags = 0;
    const struct shared_run *run =
        run_afresh(learner, prog, 0, patient ? PATIENT_MS : LEARNER_TIMEOUT_MS);
    struct replay replay = {
        .faults = run->outcome == OUTCOME_FAULT,
        .fault = run->outcome == OUTCOME_FAULT ? run->fault : (struct shared_fault){0},
        .outcome = run->outcome,
        .denials = run->denials,
        .hindrance = find_hindrance(run, prog),
        .made_call = experiment_made_call(run, prog_target(prog)),
    };
    if (fault_kind_has(replay.fault.kind, FAULT_IS_COST))
        return replay;
    // The exact heap stops at the first wrong access, which may be long before the crash.
    run = run_afresh(learner, prog, RUN_EXACT, PATIENT_MS);
    if (run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_TIMEOUT &&
        (!replay.fault.kind ||
         fault_signature(&run->fault, prog) != fault_signature(&replay.fault, prog))) {
        replay = (struct replay){.faults = true, .fault = run->fault};
        learner->run_flags = RUN_EXACT;
    }
    return replay;
}

// Drops what comes after the fault, and tracks the call that has it, which shrinking then spares.
static void end_at_fault(struct prog *prog, const struct shared_fault *fault)
{
    const struct stmt *call = fault_call(fault, prog);
    if (call)
        prog_end_at(prog, fault->statement, call);
}

// Which code runs is known only of tracked calls, so such a fault must show once it has been cut
// to.
static struct replay replay_silent(struct learner *learner, struct prog *prog, struct replay plain)
{
    static const unsigned checks[] = {RUN_LEAKS, RUN_FILLS};
    struct prog cut = {0};
    for (size_t i = 0; !plain.faults && i < COUNT_OF(checks); i++) {
        const struct shared_run *run = run_afresh(learner, prog, checks[i], PATIENT_MS);
        if (run->outcome != OUTCOME_FAULT || !fault_kind_has(run->fault.kind, FAULT_IS_SILENT))
            continue;
        prog_copy(&cut, prog);
        end_at_fault(&cut, &run->fault);
        run = run_afresh(learner, &cut, checks[i], PATIENT_MS);
        if (run->outcome == OUTCOME_FAULT) {
            plain = (struct replay){.faults = true, .fault = run->fault};
            learner->run_flags = checks[i];
        }
    }
    prog_free(&cut);
    return plain;
}

struct replay replay_program(struct learner *learner, struct prog *prog, bool patient)
{
    struct replay replay = replay_whole(learner, prog, patient);
    const struct stmt *target = prog_target(prog);
    bool stops_short =
        replay.fault.kind == FAULT_TIMEOUT && target && replay.fault.statement < target->index;
    if (!replay.faults && replay.hindrance == HINDRANCE_NONE)
        return replay_silent(learner, prog, replay);
    if (!replay.faults || !fault_leave_loop(prog, &replay.fault))
        return replay;
    // A loop that takes long has only been asked for much, but what follows it was not tried.
    replay = replay_whole(learner, prog, patient);
    replay.faults &= fault_call(&replay.fault, prog) != NULL;
    if (!replay.faults && stops_short)
        return (struct replay){.outcome = OUTCOME_DONE, .hindrance = HINDRANCE_WAIT};
    return replay;
}

const char *replay_describe(const struct replay *replay)
{
    if (replay->hindrance == HINDRANCE_FILE)
        return "a file cannot be written in the scratch folder, whose disk may be full";
    if (replay->hindrance == HINDRANCE_WAIT && replay->outcome != OUTCOME_BLOCKED)
        return "one of its loops takes too long";
    return outcome_info[replay->outcome].phrase;
}

void replay_shrink(struct experiment *experiment, struct prog *prog, struct shared_fault *fault)
{
    struct shrinker shrinker = {0};
    uint64_t signature = fault_signature(fault, prog);
    // Smaller values may let another call go, so it is worth going round again.
    bool shrank = fault_call(fault, prog);
    for (int pass = 0; shrank && pass < MOST_PASSES; pass++) {
        shrank = false;
        end_at_fault(prog, fault);
        shrink_start(&shrinker, prog, experiment->learner->rules, true);
        while (!experiment_is_late(experiment) && shrink_next(&shrinker))
            shrank |= experiment_judge_shrunk(experiment, &shrinker, signature, fault);
        prog_copy(prog, &shrinker.best);
    }
    shrink_free(&shrinker);
}

bool replay_minimise(struct learner *learner, struct prog *prog)
{
    struct replay replay = replay_program(learner, prog, true);
    struct experiment experiment;
    experiment_open(&experiment, learner, MINIMISE_SECONDS);
    if (replay.faults) {
        replay_shrink(&experiment, prog, &replay.fault);
    } else {
        struct reach reach = {.best = *prog};
        if (refine_track(&reach.best, learner->rules))
            reach_shrink(&reach, &experiment);
        *prog = reach.best;
    }
    experiment_close(&experiment);
    return replay.faults;
}
