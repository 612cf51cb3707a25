// Decides which calls are the test's own, and reports those.
#include "learn/record/preload/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SEAL UINT64_C(0x7ca11f022a5ea1ed)

enum {
    PLACES = 1 << 14,
    MOST_RELAYED = 1 << 14, // Reports of callbacks in one call.
    LOADER_FAILURE = 127,
    PAGE = 4096,
};

static struct tap_relay relays[TAP_RELAYS];
static uint64_t pauses[PLACES]; // By a hash of the place of the call.

static _Thread_local struct {
    const struct tap_frame
        *outer; // The test's call that is under way, or that it has jumped out of.
    unsigned relayed;
} thread __attribute__((tls_model("initial-exec")));

static int find_extent(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct recorder_function *function = context;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        uint64_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        if (module->dlpi_phdr[i].p_type == PT_LOAD &&
            function->target - start < module->dlpi_phdr[i].p_memsz) {
            function->start = start;
            function->end = start + module->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

// A library that came in with a plug-in is in sight of that plug-in only.
static void *find_near(const char *name, uint64_t caller)
{
    Dl_info module;
    void *handle =
        dladdr((void *)caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return handle ? dlsym(handle, name) : NULL;
}

static void resolve(struct recorder_function *function, uint64_t caller)
{
    int saved = errno;
    void *target = dlsym(RTLD_NEXT, function->name);
    target = target ? target : find_near(function->name, caller);
    if (!target) {
        dprintf(STDERR_FILENO, "symbol lookup error: undefined symbol: %s\n", function->name);
        _exit(LOADER_FAILURE);
    }
    struct recorder_function found = *function;
    found.target = (uintptr_t)target;
    dl_iterate_phdr(find_extent, &found);
    function->start = found.start;
    function->end = found.end;
    __atomic_store_n(&function->target, found.target, __ATOMIC_RELEASE);
    errno = saved;
}

static bool is_nested(const struct tap_frame *frame)
{
    const struct tap_frame *outer = thread.outer;
    return outer && frame < outer && outer->seal == (SEAL ^ (uintptr_t)outer);
}

const struct tap_frame *recorder_outer(void)
{
    return thread.outer;
}

void recorder_set_outer(const struct tap_frame *frame)
{
    thread.outer = frame;
}

// What is copied for a variadic function is a guess, and must not run off the top of the stack.
// This system call fails in one way for memory that it cannot read, and in another for all else.
static void set_stack_size(struct tap_frame *frame, uint64_t size)
{
    uint64_t in_page = PAGE - frame->stack % PAGE;
    int saved = errno;
    if (size > in_page % PAGE &&
        syscall(SYS_rt_sigprocmask, -1, frame->stack + size - sizeof(uint64_t), NULL,
                sizeof(uint64_t)) < 0 &&
        errno == EFAULT)
        size = in_page % PAGE;
    errno = saved;
    frame->stack_size = size;
}

static uint64_t *pause_of(const struct tap_frame *frame)
{
    return &pauses[((frame->caller + frame->entry) * SEAL >> 32) % PLACES];
}

static bool report(enum tap_event event, const struct tap_frame *frame)
{
    struct tap_message message = {
        event, 0, (uintptr_t)relays, (uintptr_t)recorder_entries, (uintptr_t)frame, *frame};
    struct tap_reply reply = {0};
    memcpy(&message.image, (const void *)getauxval(AT_RANDOM), sizeof message.image);
    message.image = message.image * SEAL >> 32; // The stack's canary is made from it.
    bool is_reported = channel_report(&message, &reply);
    if (reply.pause)
        *pause_of(frame) = reply.pause;
    return is_reported;
}

static uint64_t address_of_relay(size_t i)
{
    return (uintptr_t)recorder_entries + i * TAP_ENTRY_SIZE;
}

// The library must see one callback as one address in every call, whether that is reported or not.
static void pass_relays(struct tap_frame *frame)
{
    for (size_t i = 0; i < TAP_RELAYS && relays[i].target; i++)
        for (size_t j = 0; j < sizeof frame->words / sizeof *frame->words; j++)
            if (frame->words[j] == relays[i].target)
                frame->words[j] = address_of_relay(i);
}

static bool enter_relay(struct tap_frame *frame)
{
    frame->target = relays[frame->entry].target;
    set_stack_size(frame, relays[frame->entry].stack_size);
    return is_nested(frame) && thread.outer->is_reported && thread.relayed++ < MOST_RELAYED;
}

static bool is_in_library_of(const struct tap_frame *call, uint64_t address)
{
    const struct recorder_function *function = &recorder_functions[call->entry - TAP_RELAYS];
    return address >= function->start && address < function->end;
}

// For a nested call. Where the library is inside the test, nothing tells their calls apart.
static bool is_from_callback(const struct tap_frame *frame)
{
    // A last call may be a jump. The saved frame pointer is then that of whichever the trampoline
    // called: the library's function, or a relayed callback.
    if (frame->caller == (uintptr_t)recorder_return)
        return ((const uint64_t *)frame->stack)[-2] != (uintptr_t)(thread.outer + 1);
    return recorder_functions[frame->entry - TAP_RELAYS].end &&
           !is_in_library_of(frame, frame->caller) &&
           !is_in_library_of(thread.outer, frame->caller);
}

static void report_unless_paused(struct tap_frame *frame)
{
    uint64_t *pause = pause_of(frame), left = *pause;
    if (!left)
        frame->is_reported = report(TAP_ENTER, frame);
    if (*pause == TAP_STOP) {
        misses_count(frame, TAP_MISS_STOPPED);
    } else if (left) {
        *pause = left - 1;
        misses_count(frame, TAP_MISS_PAUSED);
    }
}

bool recorder_enter(struct tap_frame *frame)
{
    frame->caller = ((const uint64_t *)frame->stack)[-1];
    if (frame->entry < TAP_RELAYS)
        return enter_relay(frame);
    struct recorder_function *function = &recorder_functions[frame->entry - TAP_RELAYS];
    if (!__atomic_load_n(&function->target, __ATOMIC_ACQUIRE))
        resolve(function, frame->caller);
    frame->target = function->target;
    if (is_nested(frame) && is_from_callback(frame))
        misses_count(frame, TAP_MISS_IN_CALLBACK);
    if (is_nested(frame) || is_in_library_of(frame, frame->caller))
        return false;
    set_stack_size(frame, function->stack_size);
    frame->seal = SEAL ^ (uintptr_t)frame;
    frame->is_reported = false;
    thread.outer = frame;
    thread.relayed = 0;
    report_unless_paused(frame);
    pass_relays(frame);
    return true;
}

void recorder_leave(struct tap_frame *frame)
{
    if (frame->entry < TAP_RELAYS || frame->is_reported)
        report(TAP_LEAVE, frame);
    if (frame->entry < TAP_RELAYS)
        return;
    thread.outer = NULL;
    uint64_t offset = frame->result_words[0] - address_of_relay(0);
    if (offset < TAP_RELAYS * TAP_ENTRY_SIZE && offset % TAP_ENTRY_SIZE == 0)
        frame->result_words[0] = relays[offset / TAP_ENTRY_SIZE].target;
}
