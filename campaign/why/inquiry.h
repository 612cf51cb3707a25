// Finds how far each function gets: in the campaign's own programs, and in trials. A trial is a new
// program, or a call at the end of a queued one that has the objects for it.
#ifndef CAMPAIGN_WHY_INQUIRY_H
#define CAMPAIGN_WHY_INQUIRY_H

#include "campaign/campaign.h"
#include "learn/experiment/results.h"
#include "prog/generate/generate.h"
#include "runner/runner.h"

// One run of a program that ends with a call of the function, which is its only tracked one.
struct attempt {
    struct buffer program; // In the binary form; empty if none was made.
    struct call_report report;
    const struct function *culprit; // The earlier call that ended the program, if one did.
    const char *deed;               // What the call or the culprit did, as "returned NULL".
    int error_number;               // The errno that the call set, or 0.
    bool has_faulted, has_timed_out;
    uint32_t calls;
    uint32_t edges, new_edges; // In a close study only.
};

struct tally {
    const struct function *culprit;
    const char *deed;
    enum call_end end;
    uint32_t count;
};

// A change to the best program that takes the call further.
struct remedy {
    const struct rule *broken;    // A rule that forbids it.
    const struct function *setup; // Or a call that it adds.
    const char *value;            // Or what it gives this argument, as a rule would say it.
    uint32_t argument;
    const char *otherwise; // What the call does without it.
};

struct study {
    bool is_target;       // By the campaign's rules.
    bool is_reached;      // By the campaign's queue.
    bool has_returned;    // From a tracked call in the queue.
    bool has_sought_path; // In any attempt.
    struct attempt best;
    struct remedy remedy;
    uint32_t trials, working_trials;
    struct tally *failures; // Each way in which attempts have failed.
    uint32_t failure_count;

    // For contradiction.c.
    struct rule_group contradiction;
    bool knows_contradiction;

    // For inquiry.c.
    struct file_list tracking, calling; // The queued programs that track it; all that call it.
    bool knows_reach, is_done;
    uint8_t *seen; // In a close study: nonzero for each entry of the map that it has used.
};

struct inquiry {
    struct campaign *campaign;
    struct arena *arena; // The campaign's, in which all results last.
    struct rules *rules;
    struct runner *runner; // With none, a program that can be made is taken to work.
    double deadline;       // After it nothing more is run.
    struct study *studies; // By function.
    struct prog prog;
    struct rng rng;
    double contradiction_seconds; // Spent on naming those.
    struct table fillers;         // For failure.c, by sort.
    // Once the harness is lost, nothing more is run.
    bool failed;
    struct error failure;
};

// Close it whatever the outcome. `reached` is by function, or NULL if the queue is not measured.
bool inquiry_open(struct inquiry *inquiry, struct campaign *campaign, const struct file_list *queue,
                  const bool *reached, bool runs, double seconds, struct error *error);
// False, with the error, if the harness was lost.
bool inquiry_close(struct inquiry *inquiry, struct error *error);
bool inquiry_has_time(const struct inquiry *inquiry);

bool inquiry_is_reached(struct inquiry *inquiry, const struct function *function);
// After a few runs, which are made only once.
struct study *inquiry_study(struct inquiry *inquiry, const struct function *function);
// Goes on for about `seconds`, and looks for the attempt that runs the most code.
struct study *inquiry_study_closely(struct inquiry *inquiry, const struct function *function,
                                    double seconds);

// Of the calls that were made and failed, whose number goes in `*total`; NULL if there were none.
const struct tally *inquiry_commonest_failure(const struct study *study, uint32_t *total);

// Those in force, to be changed, indexed and freed. None that was set aside can come back.
struct rules *inquiry_copy_rules(const struct inquiry *inquiry);
// Indexes such a copy. Any function that may be called may then be tracked, as in the inquiry's
// own.
void inquiry_index_rules(struct rules *rules);
// A generator for `inquiry->prog`.
struct generator inquiry_generator(struct inquiry *inquiry);
// Makes the attempt's program `inquiry->prog`, and gives its call; NULL if it has none.
struct stmt *inquiry_load(struct inquiry *inquiry, const struct attempt *attempt);
// Runs `inquiry->prog`. NULL if that could not be done.
const struct shared_run *inquiry_run(struct inquiry *inquiry, unsigned flags);
// Runs `inquiry->prog` up to a call. The result has no program until it is kept.
struct attempt inquiry_attempt(struct inquiry *inquiry, struct stmt *call);
// Copies the latest attempt, with its program.
void inquiry_keep(struct inquiry *inquiry, struct attempt attempt, struct attempt *kept);
// Whether a rule only narrows the values that are tried, so that a call may be sound without it.
bool inquiry_may_doubt(const struct rule *rule);

#endif
