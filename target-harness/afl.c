// Coverage and inputs through AFL++'s own runtime, which afl-clang-fast links in.
//
// Instrumented code adds to __afl_area_ptr[guard], with one guard for each edge. We number the
// guards before the runtime can, which it respects, so they fit a map of 64 KiB however many they
// are. Moving the pointer then gives each function its context, or mutes a call.
#include "target-harness/backend.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/resources.h"
#include "target-harness/run.h"
#include "target-harness/snapshot.h"

#include <errno.h>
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
    SLACK = 64, // Versions of the runtime differ in what they add to the last location.
    LARGEST_MAP = SHARED_MAP_SIZE - SLACK,
};

static uint32_t edges, first_edge, context_size, contexts, map_size;
static uint8_t *map;
static uint8_t muted[SHARED_MAP_SIZE];
static long (*real_syscall)(long, ...);
static bool is_persistent;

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
        numbers[i] = 1 + edges++ % (LARGEST_MAP - first_edge);
    snapshot_skip(guards);
}

static void use_whole_map(void)
{
    contexts = 1;
    map_size = SHARED_MAP_SIZE;
    context_size = 0;
}

void backend_start(void)
{
    real_syscall = (long (*)(long, ...))run_real("syscall");
    uint32_t functions = MAX_OF(callfuzz_library.cf_function_count, 1);
    first_edge = MARK_FUNCTIONS + MIN_OF(functions, FUNCTION_MARKS);
    size_t count;
    const struct module *modules = modules_all(&count);
    for (size_t i = 0; i < count; i++) {
        if (!modules[i].is_system && needs_whole_map(&modules[i])) {
            use_whole_map();
            return;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!modules[i].is_system)
            number_guards(modules_section(&modules[i], "__sancov_guards"));
    if (edges == 0) {
        use_whole_map();
        return;
    }
    context_size = MIN_OF(edges, LARGEST_MAP - first_edge);
    contexts = MIN_OF(functions, (LARGEST_MAP - first_edge) / context_size);
    map_size = first_edge + contexts * context_size;
    __afl_final_loc = map_size - 1;
}

// The runtime's own constructor comes later, and would start the fork server too soon for the tools
// that do not look for the signature.
__attribute__((constructor(101))) static void defer_fork_server(void)
{
    setenv("__AFL_DEFER_FORKSRV", "1", 1);
}

void backend_describe(struct shared *shared)
{
    // The runtime numbers the guards of whatever was loaded later, from the end of our map.
    if (__afl_final_loc > (context_size ? map_size + SLACK / 8 : SHARED_MAP_SIZE))
        run_fail("instrumented code was loaded with dlopen, or has no section headers, or does not "
                 "fit the map; build it with afl-clang-fast and name it with -l");
    map = __afl_area_ptr;
    is_persistent = getenv("__AFL_PERSISTENT");
    shared->map_size = map_size;
    shared->edges = edges;
    shared->contexts = contexts;
    shared->first_edge = first_edge;
}

void backend_use_map(uint8_t *other)
{
    map = other;
}

void backend_clear(void)
{
    memset(map, 0, map_size);
    backend_mark(MARK_RUNTIME);
    backend_mark(MARK_INPUT);
}

void backend_mark(uint32_t mark)
{
    map[mark] = 1;
}

void backend_begin_call(uint32_t function, bool tracked)
{
    uint32_t shift = context_size ? first_edge - 1 + function % contexts * context_size : 0;
    __afl_area_ptr = tracked ? map + shift : muted;
}

void backend_end_call(void)
{
    __afl_area_ptr = muted;
}

bool backend_has_fuzzer(void)
{
    return getenv("__AFL_SHM_ID");
}

bool backend_logs_comparisons(void)
{
    return __afl_cmp_map;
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
    __afl_area_ptr = map;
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
    if (number == SYS_write && __afl_cmp_map && run_is_active() &&
        resources_use_of((int)a[0]) == FD_LIBRARY) {
        char bytes[256];
        size_t size = MIN_OF((size_t)a[2], sizeof bytes);
        return (long)(size - arch_copy(bytes, (const void *)a[1], size));
    }
    return real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
