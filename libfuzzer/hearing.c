#include "libfuzzer/hearing.h"

#include "base/clock.h"
#include "learn/harvest.h"
#include "runner/fault.h"
#include "triage/programs/replay.h"
#include "triage/programs/verdict.h"

// Misuse may share its place with a bug, so one fault is heard again and again, for this long and
// this share of the time.
#define FIRST_SECONDS 3.0
#define SHARE 0.02

static const char *judge(struct learner *learner, struct prog *prog, struct arena *arena)
{
    harvest_seeds(learner);
    struct replay replay = replay_program(learner, prog, false);
    if (!replay.faults || fault_kind_has(replay.fault.kind, FAULT_IS_OUR_LIMIT | FAULT_IS_SILENT))
        return NULL;
    struct arena scratch = {0};
    struct finding finding = {0};
    struct grounds grounds = verdict_reach(learner, prog, &replay.fault, true, &scratch);
    grounds_weigh(&grounds, replay.fault.kind, arena, &finding);
    arena_free(&scratch);
    return finding.verdict == VERDICT_BUG && !learner->failed ? finding.reason : NULL;
}

// Each hearing has a learner of its own, so that a crash file gets the same verdict in a new
// process.
const char *hearing_hold(struct hearings *hearings, const struct prog *prog,
                         const struct shared_fault *fault)
{
    double start = clock_now();
    double *spent = table_obtain(&hearings->seconds, fault_signature(fault, prog), &hearings->arena,
                                 sizeof *spent);
    if (fault_kind_has(fault->kind, FAULT_IS_OUR_LIMIT) ||
        *spent > FIRST_SECONDS + SHARE * (start - hearings->start))
        return NULL;
    struct prog copy = {0};
    prog_copy(&copy, prog);
    struct learner *learner = learner_open(prog->api, hearings->dir, 0, NULL);
    const char *reason = learner ? judge(learner, &copy, &hearings->arena) : NULL;
    learner_close(learner);
    prog_free(&copy);
    *spent += clock_now() - start;
    return reason;
}
