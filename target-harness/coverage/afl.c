// Coverage and inputs through AFL++'s own runtime, which afl-clang-fast links in.
//
// Instrumented code adds to __afl_area_ptr[guard], with one guard for each edge. We number the
// guards before the runtime can, which it respects, so they fit a map of 64 KiB however many they
// are. Moving the pointer then gives each function its context, or mutes a call.
#include "target-harness/coverage/backend.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/cmplog.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/native.h"
#include "target-harness/run.h"
#include "target-harness/snapshot.h"
#include "target-harness/system/resources.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t __afl_final_loc, *__afl_fuzz_len;
extern void *__afl_cmp_map;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);

HOOK int __afl_sharedmem_fuzzing = 1;
// afl-fuzz looks for these in the file.
__attribute__((used)) static const char signatures[][32] = {"##SIG_AFL_PERSISTENT##",
                                                            "##SIG_AFL_DEFER_FORKSRV##"};

enum {
    RUNTIME_GUARDS = 8, // That some versions of the runtime number for themselves.
};

static uint32_t edges;
static uint8_t *counts; // Of the call in hand, or NULL.
static uint8_t muted[SHARED_MAP_SIZE];
static long (*real_syscall)(long, ...);
static bool is_persistent, has_fuzzer;

// Older kinds of instrumentation have no guards, and spread their edges over a whole map.
static bool needs_whole_map(const struct module *module)
{
    static const char name[] = "__afl_prev_loc";
    struct span names = module->is_main ? (struct span){0} : modules_section(module, ".dynstr");
    return names.start && memmem(names.start, names.size, name, sizeof name);
}

static void number_guards(struct span guards)
{
    uint32_t *numbers = (uint32_t *)guards.start;
    for (size_t i = 0; i < guards.size / sizeof *numbers; i++)
        numbers[i] = 1 + edges++ % coverage_room();
    snapshot_skip(guards);
}

// Later versions of AFL++ have clang's own instrumentation call this, and leave it to a sanitizer.
HOOK __attribute__((weak)) void __sanitizer_cov_pcs_init(const uintptr_t *start,
                                                         const uintptr_t *end);
void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end)
{
    (void)start, (void)end;
}

void backend_start(void)
{
    real_syscall = (long (*)(long, ...))run_real("syscall");
    size_t count;
    const struct module *modules = modules_all(&count);
    bool has_guards = true;
    for (size_t i = 0; i < count; i++)
        has_guards &= modules[i].is_system || !needs_whole_map(&modules[i]);
    // Those of rewritten functions come first.
    edges = has_guards ? native_start() : 0;
    for (size_t i = 0; has_guards && i < count; i++)
        if (!modules[i].is_system)
            number_guards(modules_section(&modules[i], "__sancov_guards"));
    coverage_plan(edges);
    if (edges > 0)
        __afl_final_loc = coverage.size - 1;
}

void backend_hand_over(char **argv)
{
    (void)argv;
}

// The runtime's own constructor comes later, and would start the fork server too soon for the tools
// that do not look for the signature.
__attribute__((constructor(101))) static void defer_fork_server(void)
{
    setenv("__AFL_DEFER_FORKSRV", "1", 1);
}

void backend_prepare(void)
{
    // The runtime numbers the guards of whatever was loaded later, from the end of our map.
    if (__afl_final_loc > coverage.size + (edges ? RUNTIME_GUARDS : 0))
        run_fail("instrumented code was loaded with dlopen, or has no section headers, or does not "
                 "fit the map; build it with afl-clang-fast and name it with -l");
    coverage.map = __afl_area_ptr;
    is_persistent = getenv("__AFL_PERSISTENT");
    has_fuzzer = backend_has_fuzzer();
    if (!has_fuzzer)
        cmplog_divert();
}

// Guards count from 1.
void backend_begin_call(uint32_t function, bool tracked)
{
    counts = coverage_counts(function, tracked);
    backend_take_turn();
    __afl_area_ptr = counts ? counts - (edges > 0) : muted;
    if (!has_fuzzer)
        __afl_cmp_map = tracked ? cmplog_switch() : NULL;
}

void backend_end_call(void)
{
    __afl_area_ptr = muted;
    counts = NULL;
    backend_take_turn();
}

bool backend_has_fuzzer(void)
{
    return getenv("__AFL_SHM_ID");
}

bool backend_logs_comparisons(void)
{
    return has_fuzzer && __afl_cmp_map;
}

void backend_fork(void)
{
    __afl_manual_init();
}

bool backend_has_inputs(void)
{
    return __afl_fuzz_ptr;
}

const uint8_t *backend_next_input(size_t *size)
{
    static bool started;
    __afl_area_ptr = coverage.map;
    if (is_persistent ? !__afl_persistent_loop(UINT_MAX) : started)
        return NULL;
    started = true;
    *size = *__afl_fuzz_len;
    return __afl_fuzz_ptr;
}

// CmpLog asks whether a pointer is valid by writing from it to the null device, through this
// function. That would be dispatched, at each comparison, and says yes to a guard page.
HOOK long syscall(long number, ...)
{
    long a[6];
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < COUNT_OF(a); i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (number == SYS_write && backend_logs_comparisons() && run_is_active() &&
        resources_use_of((int)a[0]) == FD_LIBRARY) {
        char bytes[256];
        size_t size = MIN_OF((size_t)a[2], sizeof bytes);
        return (long)(size - arch_copy(bytes, (const void *)a[1], size));
    }
    return real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

void backend_take_turn(void)
{
    native_count_in(counts);
}
