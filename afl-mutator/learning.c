#include "afl-mutator/learning.h"

#include "afl-mutator/home.h"
#include "base/clock.h"
#include "learn/examine.h"
#include "learn/experiment/catalogue.h"
#include "learn/experiment/firing.h"
#include "learn/experiment/results.h"
#include "learn/harvest.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "protocol/effort.h"
#include "runner/fault.h"
#include "runner/sharing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLICE_SECONDS 0.3
#define EXAMINING_SHARE 0.1 // Past this, only a new kind of fault is examined.
#define WAITING_SHARE 0.2   // For examining time-outs, each of which can take seconds.
#define WRAPPING_SHARE 0.02
#define SAVE_SECONDS 2.0
#define FIRING_REST 5.0 // At first. It grows by 1 for each second that has been spent.

static void add_seed(void *context, const char *name, const struct prog *prog)
{
    (void)name;
    outbox_add(&((struct learning *)context)->outbox, prog, "pilot", false);
}

bool learning_open(struct learning *learning, struct api *api, const char *dir, const char *out,
                   uint64_t seed, struct error *error)
{
    *learning = (struct learning){
        .scratch = {.api = api}, .learner = learner_open(api, dir, seed, error), .pilot_lock = -1};
    if (learning->learner)
        learning->pilot =
            pilot_open(learning->learner, (struct pilot_sink){add_seed, learning}, false, error);
    if (learning->pilot)
        learning->shared = sharing_open(&learning->shared_fd, error);
    if (!learning->shared)
        return false;
    learning->learner->other_needs = &learning->shared->needs;
    needs_copy(&learning->shared->needs, learning->learner->needs);
    if (out)
        learning->learner->instance = arena_format(&learning->learner->arena, "%s", out);
    throttle_open(&learning->throttle, learning->learner);
    return true;
}

static void log_outcomes(const struct learning *learning)
{
    struct learner *learner = learning->learner;
    if (!learner->instance)
        return;
    struct effort effort = {.made = learning->programs,
                            .seconds = learning->programs ? clock_now() - learning->began : 0,
                            .pilot_seconds = learning->pilot_seconds};
    uint64_t programs = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++) {
        effort.outcomes[outcome] =
            learning->outcomes[outcome] + learning->shared->outcomes[outcome];
        programs += outcome == OUTCOME_REFUSED ? 0 : effort.outcomes[outcome];
    }
    effort.outcomes[OUTCOME_REFUSED] -= MIN_OF(effort.outcomes[OUTCOME_REFUSED], learning->fillers);
    home_log(learner->instance, programs, effort.outcomes[OUTCOME_FAULT]);
    learner->failed |=
        !learner->failed && !effort_save(&effort, learner->instance, &learner->failure);
}

static void save(struct learning *learning)
{
    if (learning->pilot && learning->pilot_lock >= 0)
        pilot_save(learning->pilot);
    // AFL++'s other tools load the mutator too, and must change nothing.
    if (learning->learner->instance)
        teach_save(learning->learner);
    log_outcomes(learning);
}

static void release_pilot(struct learning *learning)
{
    if (learning->pilot_lock >= 0)
        close(learning->pilot_lock);
    learning->pilot_lock = -1;
}

// Moves the next fault that the harness holds to `fault`, and its program to `scratch`.
static bool take_held_fault(struct learning *learning, struct shared_fault *fault)
{
    const struct shared *shared = learning->shared;
    uint64_t count = shared->held_count;
    // More can pile up during AFL++'s own stages than the harness has room for.
    if (count - learning->faults_seen > SHARED_FAULTS)
        learning->faults_seen = count - MIN_OF(count, SHARED_FAULTS);
    while (learning->faults_seen < count) {
        uint64_t slot = learning->faults_seen++ % SHARED_FAULTS;
        const struct shared_input *input = &shared->held[slot].input;
        sharing_copy_fault(fault, &shared->held[slot].fault);
        if (binary_decode(&learning->scratch, input->data, MIN_OF(input->size, sizeof input->data),
                          NULL))
            return true;
    }
    return false;
}

// For a fault that there is no time to examine, and that may be a bug.
static void leave_to_triage(struct learner *learner, struct prog *prog,
                            const struct shared_fault *fault)
{
    if (refine_check(prog, learner->rules, NULL))
        learner->failed |=
            !fault_save(learner->dir, fault, prog, FAULT_LABEL_EARLY, &learner->failure);
}

void learning_close(struct learning *learning)
{
    if (learning->shared) {
        for (struct shared_fault fault; take_held_fault(learning, &fault);)
            leave_to_triage(learning->learner, &learning->scratch, &fault);
        save(learning);
        release_pilot(learning);
        throttle_close(&learning->throttle);
        sharing_close(learning->shared, learning->shared_fd);
    }
    table_free(&learning->examined);
    table_free(&learning->entries);
    outbox_free(&learning->outbox);
    prog_free(&learning->scratch);
    pilot_close(learning->pilot);
    learner_close(learning->learner);
}

void learning_examine(struct learning *learning, struct prog *prog,
                      const struct shared_fault *fault)
{
    uint64_t signature = fault_signature(fault, prog);
    double start = clock_now();
    bool is_known = table_get(&learning->examined, signature), waits = fault->kind == FAULT_TIMEOUT;
    struct share *share = waits ? &learning->waiting : &learning->examining;
    if ((is_known || waits) && !share_is_open(share, start)) {
        if (!is_known)
            leave_to_triage(learning->learner, prog, fault);
        return;
    }
    table_put(&learning->examined, signature, learning);
    if (examine_fault(learning->learner, prog, fault, SLICE_SECONDS) == EXAMINED_CRASH)
        outbox_add(&learning->outbox, prog, "confirm", true);
    share_pay(share, start, waits && !is_known ? WAITING_SHARE : EXAMINING_SHARE);
}

void learning_take_fault(struct learning *learning, struct prog *prog,
                         const struct shared_fault *fault)
{
    // Under a tracer, a fault can have another address or another kind.
    if (runner_is_traced(learning->learner->runner) && fault->kind != FAULT_TIMEOUT) {
        const struct shared_run *run = learner_run(learning->learner, prog, 0, LEARNER_TIMEOUT_MS);
        fault = run->outcome == OUTCOME_FAULT ? &run->fault : fault;
    }
    if (!fault_is_sought(fault))
        throttle_note_fault(&learning->throttle, prog, fault);
    learning_examine(learning, prog, fault);
}

void learning_count(struct learning *learning, enum outcome outcome)
{
    learning->programs++;
    learning->outcomes[outcome]++;
    throttle_note_program(&learning->throttle);
}

// A pile of them is worked off over several programs, so that afl-fuzz can still be stopped.
static void examine_held_faults(struct learning *learning)
{
    double start = clock_now();
    for (struct shared_fault fault; take_held_fault(learning, &fault);) {
        learning_take_fault(learning, &learning->scratch, &fault);
        if (clock_now() > start + SLICE_SECONDS)
            return;
    }
}

// One instance at a time takes the pilot's steps, going on from where the last one stopped. The
// lock is on api.json, which always exists and is not replaced as pilot.json is.
static bool claim_pilot(struct learning *learning)
{
    struct learner *learner = learning->learner;
    if (learning->pilot_lock >= 0 || !learner->is_early)
        return true;
    char *path = memory_format("%s/api.json", learner->dir);
    learning->pilot_lock = file_lock(path, false);
    free(path);
    if (learning->pilot_lock < 0)
        return false;
    teach_save(learner);
    pilot_close(learning->pilot);
    learning->pilot =
        pilot_open(learner, (struct pilot_sink){add_seed, learning}, false, &learner->failure);
    learner->failed |= !learning->pilot;
    return learning->pilot;
}

// How many times as long as the pilot fuzzing gets. Fuzzing gains by a pilot that ends soon, so
// that starts with most of the time; one that goes on and on is left with a quarter.
static double pilot_rest(const struct learning *learning)
{
    return MIN_OF(0.25 + learning->pilot_seconds / 5, 3);
}

static void advance_pilot(struct learning *learning, double now)
{
    if (!claim_pilot(learning)) {
        learning->next_pilot_step = now + SLICE_SECONDS;
        return;
    }
    // Where most calls are slow, a thorough pilot would cost more than it teaches.
    double seconds = MAX_OF(SLICE_SECONDS / (1 + learning->pilot_seconds / 3), SLICE_SECONDS / 4);
    bool stepped = true;
    while (stepped && clock_now() < now + SLICE_SECONDS)
        stepped = pilot_step(learning->pilot, seconds);
    learning->pilot_seconds += clock_now() - now;
    learning->next_pilot_step = clock_after_rest(now, pilot_rest(learning));
    if (!stepped) {
        save(learning);
        release_pilot(learning);
        pilot_close(learning->pilot);
        learning->pilot = NULL;
        struct arena *arena = &learning->learner->arena;
        table_free(&learning->learner->sightings);
        table_free(&learning->examined);
        learning->waiting = (struct share){0};
        file_list(arena_format(arena, "%s/faults", learning->learner->dir), arena,
                  &learning->early);
    }
}

// Faults from before the pilot's end were only put by, and may be crashes after all.
static void examine_next_early(struct learning *learning)
{
    const char *path = learning->early.paths[--learning->early.count];
    if (!strstr(file_name(path), "," FAULT_LABEL_EARLY) ||
        !prog_load(&learning->scratch, path, NULL))
        return;
    const struct shared_run *run =
        learner_run(learning->learner, &learning->scratch, 0, LEARNER_TIMEOUT_MS);
    if (run->outcome == OUTCOME_FAULT)
        learning_examine(learning, &learning->scratch, &run->fault);
}

// A change to the rules is saved at once, unless there are so many that this would take too long.
static void save_if_due(struct learning *learning, double now)
{
    struct learner *learner = learning->learner;
    if (now >= learning->next_save) {
        teach_recheck(learner);
        teach_untangle(learner);
        save(learning);
        learning->next_save = MAX_OF(now + SAVE_SECONDS, clock_after_rest(now, PILOT_SAVE_REST));
    } else if (learner->version != learner->saved_version && now >= learning->next_rule_save) {
        teach_save(learner);
        learning->next_rule_save = clock_after_rest(now, PILOT_SAVE_REST);
    }
}

// Any function may be drawn, so the handles that most of them lack get most of the time.
static void seek_firing(struct learning *learning, double now)
{
    struct experiment experiment;
    experiment_open(&experiment, learning->learner, SLICE_SECONDS);
    const struct function *function = generate_target(&experiment.generator);
    if (function)
        firing_seek(&experiment, function);
    experiment_close(&experiment);
    learning->firing_seconds += clock_now() - now;
    learning->next_firing =
        clock_after_rest(now, FIRING_REST + learning->firing_seconds) + SLICE_SECONDS / 2;
}

void learning_attend(struct learning *learning)
{
    if (learning->began == 0) {
        learning->began = clock_now();
        learning->next_pilot_step = learning->began + SLICE_SECONDS;
    }
    examine_held_faults(learning);
    double now = clock_now();
    save_if_due(learning, now);
    if (now >= learning->next_firing)
        seek_firing(learning, clock_now());
    if (now < learning->next_pilot_step)
        return;
    if (learning->pilot) {
        advance_pilot(learning, clock_now());
    } else if (learning->early.count) {
        examine_next_early(learning);
        learning->next_pilot_step = clock_after_rest(now, pilot_rest(learning));
    }
}

// A function is due with its 1st, 4th, 16th... entry, and the count starts again when it first
// works.
static bool is_due_for_review(struct learning *learning, const struct function *function,
                              bool has_worked)
{
    struct learner *learner = learning->learner;
    uint32_t *entries =
        table_obtain(&learning->entries, function->hash, &learner->arena, 2 * sizeof *entries);
    uint32_t count = ++entries[has_worked];
    return rules_of(learner->rules, function)->kinds & RULE_BIT(RULE_INIT_WITH) &&
           (has_worked || !entries[true]) && __builtin_popcount(count) == 1 &&
           __builtin_ctz(count) % 2 == 0;
}

bool learning_welcome(struct learning *learning, const struct prog *entry,
                      const struct shared_run *run, bool is_novel)
{
    struct prog *prog = &learning->scratch;
    prog_copy(prog, entry);
    if (run->outcome == OUTCOME_FAULT) {
        learning_examine(learning, prog, &run->fault);
        return false;
    }
    const struct rules *rules = learning->learner->rules;
    bool has_worked =
        results_call_worked(rules, prog, run, prog_target(prog)) && refine_check(prog, rules, NULL);
    // What a failed call leaves behind is seldom a state to build on.
    if (is_novel && (has_worked || rng_percent(&learning->learner->rng, 30)))
        harvest_arguments(learning->learner, prog, run);
    bool is_news = watch_is_news(learning->learner, prog, run);
    double start = clock_now();
    bool may_wrap = is_novel && run->allocated > 0 && share_is_open(&learning->wrapping, start);
    if (is_novel)
        firing_harvest(learning->learner, prog);
    bool is_due = is_novel && is_due_for_review(learning, prog_target(prog)->function, has_worked);
    if ((is_news || may_wrap || is_due) && refine_check(prog, learning->learner->rules, NULL)) {
        struct experiment experiment;
        experiment_open(&experiment, learning->learner, SLICE_SECONDS);
        experiment_adopt(&experiment, prog, prog_target(prog)->index, NULL);
        if (is_news)
            watch_base(&experiment);
        if (is_due)
            initial_review(&experiment);
        if (may_wrap)
            probe_wrapping(&experiment);
        experiment_close(&experiment);
        share_pay(&learning->wrapping, start, WRAPPING_SHARE);
    }
    return has_worked;
}
