// Looks for a program's leak, or its use of uninitialised memory, in as many runs as that takes.
#ifndef RUNNER_SCRUTINISE_H
#define RUNNER_SCRUTINISE_H

#include "runner/harness_process.h"

struct scrutineer {
    struct harness_process *process;
    struct order order;
    const struct run_request *request;
    struct shared_run *result; // Room for one.
    struct error *error;
};

// These are as harness_process_run. The result is that of the first run, with the fault added.
const struct shared_run *scrutinise_leaks(struct scrutineer *scrutineer);
const struct shared_run *scrutinise_fills(struct scrutineer *scrutineer);

#endif
