// Learning inside afl-fuzz: the faults that the harness holds back, new queue entries, and what is
// left of the pilot, each in a slice short enough that afl-fuzz stays responsive.
#ifndef AFL_MUTATOR_LEARNING_H
#define AFL_MUTATOR_LEARNING_H

#include "afl-mutator/throttle.h"
#include "base/file.h"
#include "learn/pilot.h"

// A program that learning wants afl-fuzz to run.
struct submission {
    struct buffer program;
    bool is_crash; // Its fault is to kill the harness.
};

struct learning {
    struct learner *learner;
    struct pilot *pilot; // NULL once it is done.
    int pilot_lock;      // -1 unless this instance is the one that takes its steps.
    struct throttle throttle;
    struct shared *shared; // With the harness that afl-fuzz drives.
    int shared_fd;

    uint64_t programs;
    uint64_t faults_seen;
    double began, pilot_seconds;
    double next_pilot_step, next_save;
    double next_rule_save; // A changed rule is saved no sooner than this.
    struct submission *submissions;
    size_t submission_count;
    struct file_list early; // Kept faults that are yet to be looked at again.
    struct prog scratch;
    struct grower *grower; // For one function at a time, or NULL.
    double next_growth;
    struct table offers; // By function: how many of its attempts have been offered for that.
    double next_firing, firing_seconds;
};

// `out` is the folder of this instance of afl-fuzz, or NULL. A zeroed learning may be closed.
bool learning_open(struct learning *learning, struct api *api, const char *dir, const char *out,
                   uint64_t seed, struct error *error);
void learning_close(struct learning *learning);

// Does whatever is due before the next program.
void learning_attend(struct learning *learning);
// Learns what it can from a program that has joined the queue. True if its tracked call worked.
bool learning_welcome(struct learning *learning, const struct prog *prog, bool is_novel);
// Offers a program whose tracked call has never worked, in case valid text is all that it lacks.
void learning_offer(struct learning *learning, const struct prog *attempt);
// Moves the next submission, if there is one, to `*submission`.
bool learning_take_submission(struct learning *learning, struct submission *submission);

#endif
