// Coverage for a library that has no instrumentation. Run natively, this harness records none. A
// tracer does: the plugin when it runs under QEMU, or the added code in the copy that loads
// rewritten libraries.
#include "base/memory.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/native.h"
#include "target-harness/emulator.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"
#include "target-harness/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    BYTES_AN_ENTRY = 6, // Of code. It has about half as many edges, so few share an entry.
    FEWEST_ENTRIES = 1024,
    EMULATED_SLOWDOWN = 4,
};

// The link supplies this: the modules to trace, by the names that they load as, and then NULL.
extern const char *const callfuzz_traced[];

static bool is_traced(const struct module *module)
{
    for (const char *const *name = callfuzz_traced; *name; name++)
        if (strcmp(*name, basename(module->path)) == 0)
            return true;
    return false;
}

// Gives the bytes of code that it added.
static size_t add_ranges(const struct module *module)
{
    struct tracer *tracer = emulator.tracer;
    struct span spans[CODE_SPANS];
    size_t size = 0;
    for (size_t i = 0, count = modules_code(module, spans); i < count; i++) {
        if (tracer->range_count == TRACER_RANGES)
            run_fail("there are too many libraries to trace; name fewer with -l");
        uintptr_t start = (uintptr_t)spans[i].start;
        tracer->ranges[tracer->range_count++] = (struct tracer_range){start, start + spans[i].size};
        size += spans[i].size;
    }
    return size;
}

// QEMU's vDSO claims to be writable and is not, so restoring it would fail after every program.
static void skip_vdso(void)
{
    const struct module *vdso = modules_find((const void *)getauxval(AT_SYSINFO_EHDR));
    if (vdso)
        snapshot_skip(vdso->span);
}

void backend_start(void)
{
    emulator_start();
    skip_vdso();
    run.slowdown *= emulator.is_present ? EMULATED_SLOWDOWN : 1;
    size_t count, size = 0;
    const struct module *modules = modules_all(&count);
    for (size_t i = 0; i < count; i++)
        size += is_traced(&modules[i]) ? add_ranges(&modules[i]) : 0;
    uint32_t counters = native_start();
    coverage_plan(counters ? counters
                           : (uint32_t)MIN_OF(MAX_OF(size / BYTES_AN_ENTRY, FEWEST_ENTRIES),
                                              coverage_room()));
    emulator.tracer->size = coverage.context_size;
}

// A fuzzer that starts the native harness would see no coverage, so it gets the traced one.
void backend_hand_over(char **argv)
{
    char self[PATH_MAX] = "", other[2 * PATH_MAX];
    if (!backend_has_fuzzer() || emulator.is_present ||
        readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return;
    int folder = (int)(basename(self) - self);
    snprintf(other, sizeof other, "%.*s" TRACER_HARNESS, folder, self);
    execv(other, argv);
    snprintf(other, sizeof other, "%.*s" TRACER_LAUNCHER, folder, self);
    execv(other, (char *[]){other, self, argv[1], NULL});
    // Only the native one has the model beside it.
    snprintf(other, sizeof other, "%.*sapi.json", folder, self);
    if (access(other, F_OK) == 0)
        run_fail("cannot start the traced form of %s, so there would be no coverage; run "
                 "'callfuzz build' again",
                 self);
}

void backend_begin_call(uint32_t function, bool tracked)
{
    struct tracer *tracer = emulator.tracer;
    tracer->previous = 0;
    tracer->syscalls = 0; // Those of callfuzz_init are not a program's to undo.
    tracer->counts = (uintptr_t)coverage_counts(function, tracked);
    tracer->comparisons = tracked ? (uintptr_t)run.comparisons : 0;
    backend_take_turn();
}

void backend_end_call(void)
{
    struct tracer *tracer = emulator.tracer;
    tracer->counts = tracer->comparisons = 0;
    backend_take_turn();
    // Only the C library's system calls are dispatched.
    run.retire |= tracer->syscalls > 0;
}

void backend_take_turn(void)
{
    native_count_in((uint8_t *)(uintptr_t)emulator.tracer->counts);
}
