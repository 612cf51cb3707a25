// Runs programs in a harness of our own, apart from any that afl-fuzz drives.
#ifndef RUNNER_RUNNER_H
#define RUNNER_RUNNER_H

#include "base/buffer.h"
#include "prog/prog.h"
#include "protocol/shared.h"

struct rules;
struct runner;

enum runner_flag {
    RUN_OBSERVE = 1,     // Record events.
    RUN_FRESH = 2,       // In a process that has run no other program.
    RUN_EXACT = 4,       // So that any wrong access to the heap faults. It takes several slow runs.
    RUN_TRACED = 8,      // Its map will be read. Without this, that may take a second run.
    RUN_COMPARE = 16,    // Log what its tracked calls compare.
    RUN_GATHER = 32,     // Gather what the library writes.
    RUN_MEASURE = 64,    // Record what each call costs.
    RUN_SCREEN = 128,    // With RUN_EXACT: in one run, whose fault is only a lead.
    RUN_HOLDERS = 256,   // With RUN_OBSERVE: EVENT_KEPT too, which is slow on a large heap.
    RUN_CHANCES = 512,   // List the steps of its last tracked call that could fail.
    RUN_CONTENTS = 1024, // With RUN_OBSERVE: for compare_runs, with memory filled,
    RUN_ZEROED = 2048,   // and with this too, filled with zeros.
    // So that a leak, or a use of uninitialised memory, is a fault. Each may take several runs, and
    // needs `prog` unless the program only calls a reproducer's main.
    RUN_LEAKS = 4096,
    RUN_FILLS = 8192,
    RUN_HASTY = 16384, // With RUN_EXACT: a slow program gets only the runs that show the most.
};

struct run_request {
    // The program is one of these:
    const struct prog *prog;
    const struct buffer *bytes; // Its binary form,
    const char *path;           // or a file that holds that.
    unsigned flags;
    uint32_t timeout_ms; // Besides what its calls are known to need. 0 for no limit.
    // With RUN_EXACT: blocks of this size end at their guard to the byte, though that may leave
    // them unaligned. 0 for none.
    uint32_t tight_size;
    const struct rules *rules; // With RUN_LEAKS or RUN_FILLS. May be NULL.
};

// Starts the harness at `path`. The library's output is dropped unless `show_output` is set.
// Safe inside afl-fuzz: it shares no descriptor, segment or process group with the caller.
struct runner *runner_start(const char *path, bool show_output, struct error *error);
// The same, but all that the library prints goes to a descriptor.
struct runner *runner_start_into(const char *path, int output, struct error *error);
void runner_stop(struct runner *runner);

// What functions need, which is added to the limits of each program that calls them. It starts as
// the campaign beside the harness has it.
struct needs *runner_needs(struct runner *runner);

// The result has its counts bounded and its strings terminated, and lasts until the next run. A
// fault or a hang is a result, and so is the refusal of a program that cannot be encoded. NULL
// means that the harness itself is gone, or that the file cannot be read.
const struct shared_run *runner_run(struct runner *runner, struct run_request request,
                                    struct error *error);
// The result for a program that is not run.
const struct shared_run *runner_refusal(void);
// The binary form of the latest program that came as `prog` or `path`.
const struct buffer *runner_program(const struct runner *runner);

struct runner_map {
    const uint8_t *counts; // Of the latest run, also one that faulted.
    uint32_t size;         // The same as afl-fuzz is told.
    // Entries below this one are the harness's own marks; the rest are the library's edges.
    uint32_t first_edge;
    uint32_t edges; // In one context: entry i is edge (i - first_edge) % edges.
    uint32_t contexts;
    uint32_t batch_size; // Of each map in a batch.
    uint32_t slowdown;   // By which the harness multiplies time limits.
};

// If the harness that records coverage is lost, the map is empty and the next run fails.
struct runner_map runner_map(struct runner *runner);

struct batch_limits {
    uint32_t timeout_ms; // For each program.
    // What slow calls have taken is added to the second, and they stop once it has reached the
    // first.
    uint64_t slow_limit_ms, slow_ms;
};

// The batch of the harness that records coverage, to be filled in. The library can write to it.
struct shared_batch *runner_batch(struct runner *runner);
// Runs at least one of its programs. The result is that of the last, as for runner_run.
const struct shared_run *runner_run_batch(struct runner *runner, struct batch_limits *limits,
                                          struct error *error);

// Of the latest run with RUN_COMPARE. The library can write to it, so bound what you read.
const struct comparisons *runner_comparisons(const struct runner *runner);
// Likewise, with RUN_GATHER.
const struct shared_outputs *runner_outputs(const struct runner *runner);
// Whether coverage comes from a tracer, under which a fault may have other addresses.
bool runner_is_traced(const struct runner *runner);
bool runner_is_emulated(const struct runner *runner);

#endif
