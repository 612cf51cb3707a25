#include "afl-mutator/tutor.h"

#include "afl-mutator/home.h"
#include "base/clock.h"
#include "learn/examine.h"
#include "learn/fault.h"
#include "learn/harvest.h"
#include "learn/sharing.h"
#include "learn/spares.h"
#include "learn/watch.h"
#include "prog/binary.h"
#include "prog/effort.h"
#include "prog/refine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLICE_SECONDS 0.3
#define SAVE_SECONDS 2.0

static void add_errand(struct tutor *tutor, const struct prog *prog, bool is_crash)
{
    struct errand errand = {.is_crash = is_crash};
    if (!binary_encode(prog, &errand.program, NULL)) {
        buffer_free(&errand.program);
        return;
    }
    tutor->errands = memory_resize(tutor->errands, (tutor->errand_count + 1) * sizeof errand);
    tutor->errands[tutor->errand_count++] = errand;
}

static void add_seed(void *context, const char *name, const struct prog *prog)
{
    (void)name;
    add_errand(context, prog, false);
}

bool tutor_take_errand(struct tutor *tutor, struct errand *errand)
{
    if (!tutor->errand_count)
        return false;
    *errand = tutor->errands[--tutor->errand_count];
    return true;
}

bool tutor_open(struct tutor *tutor, struct api *api, const char *dir, const char *out,
                uint64_t seed, struct error *error)
{
    *tutor = (struct tutor){
        .scratch = {.api = api}, .learner = learner_open(api, dir, seed, error), .pilot_lock = -1};
    if (tutor->learner)
        tutor->pilot =
            pilot_open(tutor->learner, (struct pilot_sink){add_seed, tutor}, false, error);
    if (tutor->pilot)
        tutor->shared = sharing_open(&tutor->shared_fd, error);
    if (!tutor->shared)
        return false;
    tutor->shared->timeout_ms = LEARNER_TIMEOUT_MS;
    tutor->learner->other_needs = &tutor->shared->needs;
    needs_copy(&tutor->shared->needs, tutor->learner->needs);
    if (out) {
        tutor->learner->instance = arena_format(&tutor->learner->arena, "%s", out);
        spares_discard(out);
    }
    throttle_open(&tutor->throttle, tutor->learner);
    return true;
}

static void log_outcomes(const struct tutor *tutor)
{
    struct learner *learner = tutor->learner;
    if (!learner->instance)
        return;
    struct effort effort = {.made = tutor->programs,
                            .seconds = tutor->programs ? clock_now() - tutor->began : 0,
                            .pilot_seconds = tutor->pilot_seconds};
    memcpy(effort.outcomes, tutor->shared->outcomes, sizeof effort.outcomes);
    uint64_t programs = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        programs += outcome == OUTCOME_REFUSED ? 0 : effort.outcomes[outcome];
    home_log(learner->instance, programs, effort.outcomes[OUTCOME_FAULT]);
    learner->failed |=
        !learner->failed && !effort_save(&effort, learner->instance, &learner->failure);
}

static void save(struct tutor *tutor)
{
    if (tutor->pilot && tutor->pilot_lock >= 0)
        pilot_save(tutor->pilot);
    // AFL++'s other tools load the mutator too, and must change nothing.
    if (tutor->learner->instance || tutor->programs)
        teach_save(tutor->learner);
    log_outcomes(tutor);
}

static void release_pilot(struct tutor *tutor)
{
    if (tutor->pilot_lock >= 0)
        close(tutor->pilot_lock);
    tutor->pilot_lock = -1;
}

// Moves the next fault that the harness holds to `fault`, and its program to `scratch`.
static bool take_held_fault(struct tutor *tutor, struct shared_fault *fault)
{
    const struct shared *shared = tutor->shared;
    uint64_t count = shared->held_count;
    // More can pile up during AFL++'s own stages than the harness has room for.
    if (count - tutor->faults_seen > SHARED_FAULTS)
        tutor->faults_seen = count - MIN_OF(count, SHARED_FAULTS);
    while (tutor->faults_seen < count) {
        uint64_t slot = tutor->faults_seen++ % SHARED_FAULTS;
        const struct shared_input *input = &shared->held[slot].input;
        sharing_copy_fault(fault, &shared->held[slot].fault);
        if (binary_decode(&tutor->scratch, input->data, MIN_OF(input->size, sizeof input->data),
                          NULL))
            return true;
    }
    return false;
}

// There is no time left to examine the last faults, so those that may be bugs are left to triage.
static void keep_held_faults(struct tutor *tutor)
{
    struct learner *learner = tutor->learner;
    for (struct shared_fault fault; take_held_fault(tutor, &fault);)
        if (refine_check(&tutor->scratch, learner->rules, NULL))
            learner->failed |= !fault_save(learner->dir, &fault, &tutor->scratch, FAULT_LABEL_EARLY,
                                           &learner->failure);
}

void tutor_close(struct tutor *tutor)
{
    if (tutor->shared) {
        keep_held_faults(tutor);
        save(tutor);
        release_pilot(tutor);
        if (tutor->learner->instance)
            spares_discard(tutor->learner->instance);
        throttle_close(&tutor->throttle);
        sharing_close(tutor->shared, tutor->shared_fd);
    }
    for (struct errand errand; tutor_take_errand(tutor, &errand);)
        buffer_free(&errand.program);
    free(tutor->errands);
    prog_free(&tutor->scratch);
    pilot_close(tutor->pilot);
    learner_close(tutor->learner);
}

// Examines the fault of the program in `scratch`.
static void examine(struct tutor *tutor, const struct shared_fault *fault)
{
    struct shared_fault seen = *fault;
    throttle_note_fault(&tutor->throttle, &tutor->scratch, &seen);
    if (examine_fault(tutor->learner, &tutor->scratch, &seen, SLICE_SECONDS) == EXAMINED_CRASH)
        add_errand(tutor, &tutor->scratch, true);
}

// Under a tracer, a fault of the program in `scratch` can have another address or another kind.
static const struct shared_fault *as_native(struct tutor *tutor, const struct shared_fault *fault)
{
    if (!runner_is_traced(tutor->learner->runner) || fault->kind == FAULT_TIMEOUT)
        return fault;
    const struct shared_run *run = learner_run(tutor->learner, &tutor->scratch, 0);
    return run->outcome == OUTCOME_FAULT ? &run->fault : fault;
}

// A pile of them is worked off over several programs, so that afl-fuzz can still be stopped.
static void examine_held_faults(struct tutor *tutor)
{
    double start = clock_now();
    for (struct shared_fault fault; take_held_fault(tutor, &fault);) {
        examine(tutor, as_native(tutor, &fault));
        if (clock_now() > start + SLICE_SECONDS)
            return;
    }
}

// One instance at a time takes the pilot's steps, going on from where the last one stopped. The
// lock is on api.json, which always exists and is not replaced as pilot.json is.
static bool claim_pilot(struct tutor *tutor)
{
    struct learner *learner = tutor->learner;
    if (tutor->pilot_lock >= 0 || !learner->is_early)
        return true;
    char *path = memory_format("%s/api.json", learner->dir);
    tutor->pilot_lock = file_lock(path, false);
    free(path);
    if (tutor->pilot_lock < 0)
        return false;
    teach_save(learner);
    pilot_close(tutor->pilot);
    tutor->pilot =
        pilot_open(learner, (struct pilot_sink){add_seed, tutor}, false, &learner->failure);
    learner->failed |= !tutor->pilot;
    return tutor->pilot;
}

// How many times as long as the pilot fuzzing gets. Fuzzing gains by a pilot that ends soon, so
// that starts with most of the time; one that goes on and on is left with two parts in five.
static double pilot_rest(const struct tutor *tutor)
{
    return MIN_OF(0.25 + tutor->pilot_seconds / 10, 1.5);
}

static void advance_pilot(struct tutor *tutor, double now)
{
    if (!claim_pilot(tutor)) {
        tutor->next_pilot_step = now + SLICE_SECONDS;
        return;
    }
    bool stepped = true;
    while (stepped && clock_now() < now + SLICE_SECONDS)
        stepped = pilot_step(tutor->pilot, SLICE_SECONDS);
    tutor->pilot_seconds += clock_now() - now;
    tutor->next_pilot_step = clock_after_rest(now, pilot_rest(tutor));
    if (!stepped) {
        save(tutor);
        release_pilot(tutor);
        pilot_close(tutor->pilot);
        tutor->pilot = NULL;
        struct arena *arena = &tutor->learner->arena;
        table_free(&tutor->learner->sightings);
        file_list(arena_format(arena, "%s/faults", tutor->learner->dir), arena, &tutor->early);
    }
}

// Faults from before the pilot's end were only put by, and may be crashes after all.
static void examine_next_early(struct tutor *tutor)
{
    const char *path = tutor->early.paths[--tutor->early.count];
    if (!strstr(file_name(path), "," FAULT_LABEL_EARLY) || !prog_load(&tutor->scratch, path, NULL))
        return;
    const struct shared_run *run = learner_run(tutor->learner, &tutor->scratch, 0);
    if (run->outcome == OUTCOME_FAULT)
        examine(tutor, &run->fault);
}

// A change to the rules is saved at once, unless there are so many that this would take too long.
static void save_if_due(struct tutor *tutor, double now)
{
    struct learner *learner = tutor->learner;
    if (now >= tutor->next_save) {
        teach_recheck(learner);
        save(tutor);
        tutor->next_save = MAX_OF(now + SAVE_SECONDS, clock_after_rest(now, PILOT_SAVE_REST));
    } else if (learner->version != learner->saved_version && now >= tutor->next_rule_save) {
        teach_save(learner);
        tutor->next_rule_save = clock_after_rest(now, PILOT_SAVE_REST);
    }
}

void tutor_attend(struct tutor *tutor)
{
    if (tutor->programs++ == 0) {
        tutor->began = clock_now();
        tutor->next_pilot_step = tutor->began + SLICE_SECONDS;
    }
    examine_held_faults(tutor);
    throttle_note_program(&tutor->throttle);
    double now = clock_now();
    save_if_due(tutor, now);
    if (now < tutor->next_pilot_step)
        return;
    if (tutor->pilot) {
        advance_pilot(tutor, clock_now());
    } else if (tutor->early.count) {
        examine_next_early(tutor);
        tutor->next_pilot_step = clock_after_rest(now, pilot_rest(tutor));
    }
}

void tutor_welcome(struct tutor *tutor, const struct prog *entry, bool is_novel)
{
    struct prog *prog = &tutor->scratch;
    prog_copy(prog, entry);
    const struct shared_run *run = learner_run(tutor->learner, prog, RUN_OBSERVE);
    if (run->outcome == OUTCOME_FAULT) {
        examine(tutor, &run->fault);
        return;
    }
    if (is_novel)
        harvest_arguments(tutor->learner, prog, run);
    if (watch_is_news(tutor->learner, prog, run) &&
        refine_check(prog, tutor->learner->rules, NULL)) {
        struct lab lab;
        lab_open(&lab, tutor->learner, SLICE_SECONDS);
        lab_adopt(&lab, prog, prog_target(prog)->index, NULL);
        watch_base(&lab);
        lab_close(&lab);
    }
}
