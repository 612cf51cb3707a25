#include "learn/oracles/silent.h"

#include "learn/examine.h"
#include "learn/oracles/ending.h"

#define EXAMINE_SECONDS 0.3

// NULL if it faults. The added calls may well crash, which is as much a find.
static const struct shared_run *run_for(struct learner *learner, struct prog *prog, unsigned flags)
{
    const struct shared_run *run = learner_run(learner, prog, flags, LEARNER_TIMEOUT_MS);
    if (run->outcome != OUTCOME_FAULT)
        return run;
    if (!learner_ran_out(run))
        examine_fault(learner, prog, &run->fault, EXAMINE_SECONDS);
    return NULL;
}

static void check_leaks(struct learner *learner, struct prog *prog)
{
    const struct shared_run *run = run_for(learner, prog, RUN_LEAKS | RUN_OBSERVE);
    uint32_t count = prog->count;
    if (!run || !run->allocated)
        return;
    ending_release(prog, learner->rules, run);
    if (prog->count > count && !run_for(learner, prog, RUN_LEAKS))
        return;
    prog->count = count;
    if (ending_repeat(prog, learner->rules))
        run_for(learner, prog, RUN_LEAKS);
}

void silent_check(struct learner *learner, struct prog *prog)
{
    struct prog copy = {0};
    struct generator generator = {.prog = &copy, .rules = learner->rules, .rng = &learner->rng};
    prog_copy(&copy, prog);
    // The questions may show what has so far only changed the path.
    if (ending_ask(&generator))
        run_for(learner, &copy, RUN_FILLS);
    prog_copy(&copy, prog);
    run_for(learner, &copy, RUN_FILLS);
    check_leaks(learner, prog);
    prog_free(&copy);
}
