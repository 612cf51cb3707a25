#include "campaign/project/rounds.h"

#include "base/clock.h"
#include "campaign/build/build.h"
#include "campaign/project/study.h"

#include <math.h>
#include <stdio.h>

#define FAST_SHARE 0.75
#define SHORTEST_ROUND 20.0 // Less time all goes to the sanitised build.
#define FIRST_ROUND 400.0   // Each next is twice as long.
#define LONGEST_ROUND 3600.0

// `plan` is the run as the user asked for it.
static bool run_on(struct fuzz *fuzz, struct fuzz *plan, const struct setup *setup,
                   enum variant variant, double seconds, struct error *error)
{
    campaign_close(&fuzz->campaign);
    *fuzz = *plan;
    fuzz->request = setup->requests[variant];
    fuzz->seconds = isinf(seconds) ? 0 : (uint64_t)fmax(round(seconds), 1);
    fuzz->puts_off_triage = variant != VARIANT_SANITISED;
    plan->dictionaries = plan->data = (struct words){0};
    printf("\nOn the build %s:\n", step_purpose(variant));
    return fuzz_run(fuzz, error);
}

static bool alternate(struct setup *setup, struct fuzz *fuzz, struct fuzz *plan,
                      struct error *error)
{
    double end = plan->seconds ? clock_now() + (double)plan->seconds : INFINITY;
    for (int number = 0;; number++) {
        double left = end - clock_now(), length = fmin(ldexp(FIRST_ROUND, number), LONGEST_ROUND);
        bool is_last = left < 1.5 * length;
        double round_end = is_last ? end : clock_now() + length;
        if (!run_on(fuzz, plan, setup, VARIANT_FAST, (round_end - clock_now()) * FAST_SHARE, error))
            return false;
        bool was_stopped = fuzz->was_stopped;
        if (!run_on(fuzz, plan, setup, VARIANT_SANITISED, was_stopped ? 0 : round_end - clock_now(),
                    error))
            return false;
        if (is_last || was_stopped || fuzz->was_stopped)
            return true;
    }
}

bool rounds_run(struct setup *setup, struct fuzz *fuzz, struct error *error)
{
    struct fuzz plan = *fuzz;
    double seconds = plan.seconds ? (double)plan.seconds : INFINITY;
    // A change is to be judged soon, and its programs are there already.
    bool has_fast = !plan.revision && seconds >= SHORTEST_ROUND && setup_try(setup, VARIANT_FAST);
    if (!build_if_stale(plan.dir, &setup->requests[has_fast ? VARIANT_FAST : VARIANT_SANITISED],
                        error) ||
        (!(plan.revision && setup->project.studied) && !study_project(setup, plan.dir, error)))
        return false;
    return has_fast ? alternate(setup, fuzz, &plan, error)
                    : run_on(fuzz, &plan, setup, VARIANT_SANITISED, seconds, error);
}
