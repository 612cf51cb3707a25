// Learning inside afl-fuzz: the faults that the harness holds back, new queue entries, and what is
// left of the pilot, each in a slice short enough that afl-fuzz stays responsive.
#ifndef AFL_MUTATOR_LEARNING_H
#define AFL_MUTATOR_LEARNING_H

#include "afl-mutator/outbox.h"
#include "afl-mutator/share.h"
#include "afl-mutator/throttle.h"
#include "base/file.h"
#include "learn/pilot.h"

struct learning {
    struct learner *learner;
    struct pilot *pilot; // NULL once it is done.
    int pilot_lock;      // -1 unless this instance is the one that takes its steps.
    struct throttle throttle;
    struct shared *shared; // With the harness that afl-fuzz drives.
    int shared_fd;

    uint64_t programs, outcomes[OUTCOMES]; // Of those that the mutator has run by itself.
    uint64_t fillers;                      // Inputs for afl-fuzz that were no programs.
    uint64_t faults_seen;
    double began, pilot_seconds;
    double next_pilot_step, next_save;
    double next_rule_save; // A changed rule is saved no sooner than this.
    struct outbox outbox;
    struct table examined; // By fault signature.
    struct table entries;  // By function: how many novel ones it has in which it fails, and works.
    struct share examining, waiting, wrapping;
    struct file_list early; // Kept faults that are yet to be looked at again.
    struct prog scratch;
    double next_firing, firing_seconds;
};

// `out` is the folder of this instance of afl-fuzz, or NULL. A zeroed learning may be closed.
bool learning_open(struct learning *learning, struct api *api, const char *dir, const char *out,
                   uint64_t seed, struct error *error);
void learning_close(struct learning *learning);

// Does whatever is due before the next turn.
void learning_attend(struct learning *learning);
void learning_count(struct learning *learning, enum outcome outcome);
// Learns from a fault, and sends it to afl-fuzz if it is a new crash. The program may be changed.
void learning_examine(struct learning *learning, struct prog *prog,
                      const struct shared_fault *fault);
// The same for one of the harness that records coverage, which also counts against its function.
void learning_take_fault(struct learning *learning, struct prog *prog,
                         const struct shared_fault *fault);
// Learns what it can from a new entry, whose observed run is the latest. True if its tracked call
// worked.
bool learning_welcome(struct learning *learning, const struct prog *entry,
                      const struct shared_run *run, bool is_novel);

#endif
