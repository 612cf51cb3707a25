// Some calls cannot be made from a signal handler, or make later signals unsafe. For those the
// process is marked to retire, and the library repeats the call itself with dispatch off for good.
#include "target-harness/system/dispatch.h"

#include "sandbox/handlers.h"
#include "target-harness/arch.h"
#include "target-harness/emulator.h"
#include "target-harness/fault.h"
#include "target-harness/system/signals.h"
#include "target-harness/system/syscalls.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/traps.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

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
    long size = (long)((uintptr_t)arch_syscall_end - (uintptr_t)__executable_start);
    return !emulator.is_present &&
           arch_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                        (long)__executable_start, size, (long)&selector, 0) == 0;
}

static void enable_for_thread(void)
{
    enable();
}

static void stop(void)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    if (run.phase == PHASE_START || !__atomic_exchange_n(&working, false, __ATOMIC_SEQ_CST))
        return;
    run.retire = true;
    if (by_traps)
        traps_switch(false);
    handlers_install_deferred();
    threads_release();
}

// The context is that just after the instruction.
static void make_call(long number, ucontext_t *context)
{
    struct syscall call = {.number = number, .context = context};
    arch_get_arguments(context, call.arguments);
    bool is_own = selector == SYSCALL_DISPATCH_FILTER_ALLOW; // A trap cannot tell.
    long result = !is_own   ? syscalls_make(&call)
                  : working ? syscall_pass(&call)
                            : syscall_repeat(&call);
    if (!call.must_repeat) {
        arch_set_result(context, result);
        return;
    }
    stop();
    arch_repeat_syscall(context, call.arguments[0]);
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

void dispatch_watch_start(void)
{
    arch_handle(SIGSYS, on_syscall);
    if (enable())
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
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
    run.dispatch_thread = enable_for_thread;
    run.stop_dispatch = stop;
    working = by_traps || enable();
    if (by_traps) {
        arch_handle(SIGILL, on_trap);
        traps_switch(true);
    }
}

void dispatch_on(void)
{
    handlers_are_deferred = working;
    if (working)
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

void dispatch_off(void)
{
    handlers_are_deferred = false;
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

bool dispatch_saw_all(void)
{
    return working;
}
