// The state of the running program, which every other part consults, and the one way to end it.
#ifndef HARNESS_RUN_H
#define HARNESS_RUN_H

#include "base/hook.h"
#include "protocol/shared.h"
#include "protocol/thunk.h"

#include <pthread.h>

enum {
    FRESH_BYTE = 0xbe, // Fills new blocks and the stack.
};

enum phase {
    PHASE_START,   // Constructors and callfuzz_init.
    PHASE_IDLE,    // Between programs.
    PHASE_PROGRAM, // In the interpreter.
    PHASE_CALL,    // In the library.
};

// Its fields are in order of meaning, and there is only one.
struct run { // NOLINT(clang-analyzer-optin.performance.Padding)
    volatile enum phase phase;
    pthread_t thread;               // The one that interprets.
    char *stack;                    // Programs use only what lies below.
    void (*conclude)(enum outcome); // Does not return.
    void (*dispatch_thread)(void);  // Has a new thread's system calls dispatched.
    void (*stop_dispatch)(void);    // For good, and the process retires.
    struct shared_run *record;      // Where events go.
    bool has_plugin;                // It runs under QEMU with callfuzz's plugin.
    bool cannot_reset;              // Each program needs a new process.
    unsigned slowdown;              // By which time limits are multiplied.
    bool has_real_time;             // Threads wait in the kernel, so they need its clocks.
    bool is_bare;                   // In a bundle: a fault is left for others to report.
    bool silent;                    // Standard error is the null device.
    bool has_mapped;                // The library has mapped memory as it started.
    volatile uint64_t ticks;        // Of the timer.

    // Set for each program.
    uint64_t serial;
    uint32_t timeout_ms; // 0 for none.
    bool driven;         // A driver will examine faults.
    bool observe, seeks_holders;
    bool is_costly; // It is one of a batch of programs that begin alike and take long.
    struct comparisons *comparisons; // Where to log them, or NULL.
    struct shared_outputs *outputs;  // Likewise.
    struct exact_plan exact;
    struct scrutiny scrutiny;
    bool is_scrutinised;
    uint32_t allocations; // So far, if it is.
    bool hides_pointers;  // One may have gone where no search for leaks would find it.
    enum failure failure; // That has been made to happen.
    uint64_t output;      // A hash of all that it has written, if it has a fill.
    bool thorough;        // Look for damage to the heap after every call, not just the last.
    bool retire;          // The process must run nothing more.
    uint32_t statement;
    // While a loop runs, `statement` is the one in its body.
    uint32_t loop; // Or NO_STATEMENT.
    uint32_t round, part;
    bool has_looped;    // Over a tracked call.
    bool has_entered;   // A callback's body has begun, so the library has frames on the stack.
    bool has_left_body; // The program's statements are over, and their callback has returned.
    enum result_class result; // Of the latest tracked call.
    uint64_t allocated;
    int64_t memory;    // Bytes held now, beyond those held before the program.
    uint64_t throwers; // As in its fault.
    struct shared_fault fault;

    // Set for each call.
    const struct callfuzz_function *function;
    bool is_tracking;
    // The fault that a signal handler of the library's is dealing with, or NULL.
    const struct shared_fault *handled;
    bool handler_returned; // A void callback has returned, and nothing was allocated since.
};

extern struct run run;

static inline bool run_is_active(void)
{
    return run.phase >= PHASE_PROGRAM;
}

// Whether this thread is in the library on a program's behalf.
static inline bool run_in_library(void)
{
    return run.phase == PHASE_CALL ||
           (run.phase == PHASE_PROGRAM && !pthread_equal(pthread_self(), run.thread));
}

static inline int run_fill_byte(enum fill fill)
{
    return fill == FILL_ZERO ? 0 : FRESH_BYTE;
}

// Ends the program from any depth, in any thread, also from a signal handler.
_Noreturn void run_end(enum outcome outcome);
// A blank event of the running statement, or NULL if none is wanted or there is no room.
struct shared_event *run_event(enum event_kind kind, uint32_t subject);

// Ends the process at once, running nothing of the library's.
_Noreturn void run_exit(int status);
// The harness cannot do its job: says so, and ends the process with status 2.
_Noreturn void run_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The kernel's own clock, which the library does not see.
int64_t run_nanoseconds(clockid_t clock);
// Address space that costs nothing until it is touched, at `place` if that is free.
void *run_reserve(uintptr_t place, size_t size, int protection);
// Gives back pages of a reservation, which become inaccessible and, when next opened, zero.
void run_release(void *start, size_t size);
// As mprotect, but never taken for the library's call.
bool run_protect(const void *start, const void *end, int protection);
// The C library's own version of a function that we replace.
void *run_real(const char *name);
// Keeps that in the member of its name, in the file's own `real`.
#define FIND_REAL(name) (real.name = (__typeof__(real.name))run_real(#name))

// The id, plus 1, of the API function in hand; else 0.
static inline uint16_t run_function_number(void)
{
    return run.function ? (uint16_t)(run.function - callfuzz_library.cf_functions + 1) : 0;
}

#endif
