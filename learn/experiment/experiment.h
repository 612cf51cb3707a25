// Experiments on one program. Each starts from a copy of it, changes a value or two, whatever the
// rules say, and runs that.
#ifndef LEARN_EXPERIMENT_EXPERIMENT_H
#define LEARN_EXPERIMENT_EXPERIMENT_H

#include "learn/experiment/site.h"
#include "learn/teach.h"
#include "prog/generate/generate.h"
#include "prog/refine/shrink.h"

struct experiment {
    struct learner *learner;
    struct rules *rules; // The learner's.
    double deadline;     // After it, every experiment is refused.
    // If set, time is not the wall clock's but this sum, to which each run adds a nominal cost. A
    // busy machine then makes the same experiments as an idle one.
    double *meter;
    double spare_seconds; // By which runs of slow functions may yet put the deadline off.

    struct prog base; // It ends with its tracked call, and any assert on that.
    struct stmt *call;
    struct shared_fault fault; // Of kind FAULT_NONE if it has none.
    struct site *sites;        // Those of the last call first.
    uint32_t site_count, last_site_count;

    struct prog trial;
    struct stmt **mirror;         // The trial's statements, by their indexes in the base.
    struct stmt *trial_call;      // Its copy of `call`.
    struct generator generator;   // For the trial.
    const struct shared_run *run; // Of the latest trial.
    struct prog last_faulting;
};

// Goes through the sites of the base: all of them, or those of its last call.
#define FOR_SITES(each, experiment)                                                                \
    for (const struct site *(each) = (experiment)->sites;                                          \
         (each) && (each) < (experiment)->sites + (experiment)->site_count; (each)++)
#define FOR_LAST_SITES(each, experiment)                                                           \
    for (const struct site *(each) = (experiment)->sites;                                          \
         (each) && (each) < (experiment)->sites + (experiment)->last_site_count; (each)++)

void experiment_open(struct experiment *experiment, struct learner *learner, double seconds);
void experiment_close(struct experiment *experiment);
// Makes the program, as far as its call `last`, the base. `fault` may be NULL.
void experiment_adopt(struct experiment *experiment, const struct prog *prog, uint32_t last,
                      const struct shared_fault *fault);
// The same, as far as the call in which its run faulted. False if there is no such call.
bool experiment_adopt_fault(struct experiment *experiment, const struct prog *prog,
                            const struct shared_run *run);
// If the latest trial faulted in a call, makes it the base of another experiment with the same
// deadline, and gives what `explain` says of that.
bool experiment_follow_fault(const struct experiment *experiment,
                             bool (*explain)(struct experiment *));
// Moves the deadline to so many seconds from now.
void experiment_allow(struct experiment *experiment, double seconds);
// By the clock that the deadline goes by.
double experiment_now(const struct experiment *experiment);
bool experiment_is_late(const struct experiment *experiment);

// Starts a trial.
void experiment_begin(struct experiment *experiment);
// Where the trial has a site of the base. False if it no longer does.
bool experiment_find_slot(struct experiment *experiment, const struct site *site,
                          struct slot *slot);
// Each of these changes one site of the trial; false if it cannot be changed.
bool experiment_set_int(struct experiment *experiment, const struct site *site, uint64_t bits);
bool experiment_set_null(struct experiment *experiment, const struct site *site);
bool experiment_set_text(struct experiment *experiment, const struct site *site, const char *text);
// To an empty file, folder or socket. Gives its statement, or NULL.
struct stmt *experiment_set_file(struct experiment *experiment, const struct site *site,
                                 enum file_form form);
// To any valid value but null.
bool experiment_set_new(struct experiment *experiment, const struct site *site);
// To what a new call of a producer gives.
bool experiment_set_product(struct experiment *experiment, const struct site *site,
                            struct producer producer);
// Points the site at no memory at all, just before a guard page. Gives that object, or NULL.
struct stmt *experiment_set_guard(struct experiment *experiment, const struct site *site);
// Makes the trial keep the rules, without pruning what the base has. False if it cannot.
bool experiment_refine(struct experiment *experiment);

// Runs any program as an experiment, whatever the deadline.
const struct shared_run *experiment_run_other(struct experiment *experiment,
                                              const struct prog *prog, unsigned flags);
const struct shared_run *experiment_run(struct experiment *experiment, unsigned flags);
// Runs a shrinker's candidate, and keeps it if its fault has this signature. `*fault` is then that.
bool experiment_judge_shrunk(struct experiment *experiment, struct shrinker *shrinker,
                             uint64_t signature, struct shared_fault *fault);
// Runs a trial with a guard at the site, and says whether that was touched.
bool experiment_touches_guard(struct experiment *experiment, const struct site *site);
// Whether any run made a call, and did not fault.
bool experiment_made_call(const struct shared_run *run, const struct stmt *call);
// Of the latest run:
bool experiment_faulted(const struct experiment *experiment);
bool experiment_faulted_alike(const struct experiment *experiment); // As the base does.
// The tracked call was made, and did not fault.
bool experiment_finished(const struct experiment *experiment);
bool experiment_overran(const struct experiment *experiment, const struct stmt *object);
uint32_t experiment_edges(const struct experiment *experiment); // That the tracked call covered.
// An event of the statement `call`; NULL if there is none.
const struct shared_event *experiment_event(const struct experiment *experiment,
                                            enum event_kind kind, const struct stmt *call,
                                            uint32_t subject);

// Runs the base, and gives the first call before its last that failed, as results_call_failed
// sees it, with its result in `*result`; else NULL.
const struct stmt *experiment_find_error(struct experiment *experiment, int64_t *result);

// A rule about a site, whose witness is the base if that faults, else the last trial that did.
struct lesson experiment_lesson(const struct experiment *experiment, const struct site *site,
                                enum rule_kind kind);
// One whose witness is the trial, which shows it with no fault.
struct lesson experiment_observation(const struct experiment *experiment, const struct site *site,
                                     enum rule_kind kind);
void lesson_add_number(struct lesson *lesson, int64_t number);
void lesson_add_site(struct lesson *lesson, enum operand_kind kind, const struct site *site);
// The rule of some kind that is in force for a site, by its function or its struct; else NULL.
const struct rule *experiment_rule(const struct experiment *experiment, const struct site *site,
                                   enum rule_kind kind);
const struct function *experiment_function(const struct experiment *experiment,
                                           const struct site *site);
// "f read address 0x8", for evidence. It lasts as long as the base.
const char *experiment_symptom(struct experiment *experiment);

#endif
