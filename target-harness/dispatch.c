// Some calls cannot be made from a signal handler, or make later signals unsafe. For those the
// process is marked to retire, and the library repeats the call itself with dispatch off for good.
#include "target-harness/dispatch.h"

#include "target-harness/arch.h"
#include "target-harness/emulator.h"
#include "target-harness/fault.h"
#include "target-harness/signals.h"
#include "target-harness/syscalls.h"
#include "target-harness/traps.h"

#include <sys/prctl.h>

enum {
    CAUSE_USER_DISPATCH = 2,
};

extern const char __executable_start[];

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
static bool working, by_traps;

// A sanitizer's runtime is linked before the harness, so its own calls are exempt with ours.
// An older QEMU would pass the request on, and have its own calls dispatched.
static bool enable(void)
{
    return !emulator.is_present &&
           prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, __executable_start,
                 (uintptr_t)arch_syscall_end - (uintptr_t)__executable_start, &selector) == 0;
}

// The context is that just after the instruction.
static void make_call(long number, ucontext_t *context)
{
    struct syscall call = {.number = number};
    arch_get_arguments(context, call.arguments);
    bool is_own = selector == SYSCALL_DISPATCH_FILTER_ALLOW; // A trap cannot tell.
    long result = is_own ? syscall_pass(&call) : syscalls_make(&call);
    if (!call.must_repeat) {
        arch_set_result(context, result);
        return;
    }
    run.retire = true;
    working = false;
    dispatch_off();
    if (by_traps)
        traps_switch(false);
    arch_repeat_syscall(context);
}

static ARCH_HANDLER void on_syscall(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (info->si_code != CAUSE_USER_DISPATCH)
        fault_raise(FAULT_TRAP, NULL, "bad system call");
    make_call(info->si_syscall, context);
}

static ARCH_HANDLER void on_trap(int signal, siginfo_t *info, void *context)
{
    if (traps_include(arch_pc(context)))
        make_call(arch_leave_trap(context), context);
    else
        signals_on_fault(signal, info, context);
}

bool dispatch_prepare(void)
{
    by_traps = traps_find();
    return by_traps ||
           (enable() && prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0);
}

void dispatch_start(void)
{
    arch_handle(SIGSYS, on_syscall);
    working = by_traps || enable();
    if (by_traps) {
        arch_handle(SIGILL, on_trap);
        traps_switch(true);
    }
}

void dispatch_on(void)
{
    if (working)
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

void dispatch_off(void)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

bool dispatch_saw_all(void)
{
    return working;
}
