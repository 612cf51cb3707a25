// The block that steers a tracer, and through it QEMU, where the harness runs under that.
#ifndef HARNESS_EMULATOR_H
#define HARNESS_EMULATOR_H

#include "protocol/tracer.h"
#include "sandbox/sandbox.h"
#include "target-harness/run.h"

struct emulator {
    struct tracer *tracer; // NULL if the library is instrumented.
    bool is_present;       // Some QEMU, with or without our plugin.
};

extern struct emulator emulator;

// Makes the block, and attaches the plugin if there is one. `ranges` may be filled in afterwards.
void emulator_start(void);
// Whether the plugin did it.
bool emulator_ask(enum tracer_request request, uintptr_t start, uintptr_t end);
// As sandbox_enter, but by way of the plugin.
bool emulator_confine(const struct sandbox *sandbox, char *why, size_t size);

// It goes up while QEMU spends time on code that it has not seen.
static inline uint32_t emulator_translated(void)
{
    return run.has_plugin ? emulator.tracer->translated : 0;
}

#endif
