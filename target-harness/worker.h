// The process that runs programs, one after another, until it has to retire.
#ifndef HARNESS_WORKER_H
#define HARNESS_WORKER_H

#include "protocol/shared.h"
#include "sandbox/sandbox.h"

enum driver {
    DRIVER_NONE,    // A person, or a fuzzer with no mutator of ours: a fault kills.
    DRIVER_MUTATOR, // A fault is held, unless its input is the fatal one.
    DRIVER_RUNNER,  // A fault is a result.
};

struct worker_setup {
    enum driver driver;
    struct shared *shared; // Private memory when there is no driver.
    const char *input;     // The file to read when no input comes through memory; NULL for stdin.
    bool sandboxed;
};

// Enters the sandbox, or ends the process with the reason.
void worker_confine(const struct worker_setup *setup, enum sandbox_stage stage);
_Noreturn void worker_run(const struct worker_setup *setup);

#endif
