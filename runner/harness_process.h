// One harness process of our own, and the talk with it. The runner has one or two.
#ifndef RUNNER_HARNESS_PROCESS_H
#define RUNNER_HARNESS_PROCESS_H

#include "runner/runner.h"

struct harness_process;

enum {
    OUTPUT_DROPPED = -1,
};

// `launcher` is a program to start the harness with, or NULL. The library prints to the descriptor
// `output`; if that is our standard output, its errors go to our standard error.
struct harness_process *harness_process_start(const char *launcher, const char *harness, int output,
                                              struct error *error);
void harness_process_stop(struct harness_process *process);

struct order {
    const uint8_t *program;
    size_t size;
    unsigned flags; // See `enum runner_flag`.
    uint32_t timeout_ms;
    const struct needs *needs;
    struct exact_plan exact;
    struct scrutiny scrutiny;
    struct batch_limits *batch; // If the programs are those in the shared batch.
};

// As runner_run.
const struct shared_run *harness_process_run(struct harness_process *process,
                                             const struct order *order, struct error *error);

// What a process shows of itself and of its latest run.
struct harness_view {
    struct shared *shared;
    struct runner_map map;
    bool has_sanitizer;
    struct order last; // To be given again, to another process.
};

const struct harness_view *harness_process_view(const struct harness_process *process);

#endif
