// How the harness steers what records coverage in a library that was not built for fuzzing: the
// QEMU plugin, or the code that e9patch adds. Both find this block at a fixed address.
#ifndef PROTOCOL_TRACER_H
#define PROTOCOL_TRACER_H

#include "protocol/comparisons.h"

// In a campaign folder.
#define TRACER_LAUNCHER "afl-qemu-trace"
#define TRACER_FOLDER "trace"
#define TRACER_HARNESS TRACER_FOLDER "/harness" // Loads the rewritten libraries.
#define TRACER_ROOT TRACER_FOLDER "/root"       // Only where the harness cannot run natively.

enum {
    TRACER_PLACE = 0x7a000000,
    TRACER_RANGES = 64,
    TRACER_SITES = 2048,
    TRACER_SYSCALL = 0x7ace, // No kernel has it. Its first argument is a request to the plugin.
};

enum tracer_request {
    TRACER_ATTACH,  // Trace `ranges` from now on.
    TRACER_CONFINE, // Enter the sandbox that a further argument points to, or set `why`.
    TRACER_SEARCH,  // List in `sites` the system calls in the code between two further arguments.
    TRACER_DIE,     // End by that signal, which QEMU could not send itself in the sandbox.
    TRACER_EXIT,    // End with a further argument as the status, sparing QEMU its slow clean-up.
};

struct tracer {
    uint32_t version;
    uint32_t granted; // The plugin sets it when it has done what was asked.

    // Set for each call.
    uint64_t counts; // The address of `size` counters, or 0 to record nothing.
    uint32_t size;
    uint32_t previous;
    uint64_t comparisons; // The address of a log, or 0.

    // Counted by the plugin.
    uint32_t translated; // Blocks of code.
    uint32_t syscalls;   // That traced code made by itself.

    uint32_t range_count, site_count;
    struct tracer_range {
        uint64_t start, end;
    } ranges[TRACER_RANGES];
    uint64_t sites[TRACER_SITES];
    char why[512];
};

#define TRACER_VERSION ((uint32_t)(1 + sizeof(struct tracer) + sizeof(struct comparisons)))

// Counts the edge into a block. `counts` is where the tracer sees `tracer->counts`.
static inline void tracer_count(struct tracer *tracer, uint8_t *counts, uint32_t block)
{
    uint8_t *count = &counts[(uint64_t)(block ^ tracer->previous) * tracer->size >> 32];
    *count += 1 + (*count == UINT8_MAX); // Never back to zero.
    tracer->previous = block >> 1 | block << 31;
}

// A block's number, from where it lies in its library.
static inline uint32_t tracer_block(uint64_t offset)
{
    uint32_t mixed = comparisons_mix(offset + 1);
    return comparisons_mix(mixed ^ mixed >> 15);
}

#endif
