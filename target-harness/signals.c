// The tick follows the wall clock, so that it interrupts a call that waits, but it charges only
// processor time, so that a busy machine or a stopped process makes no program look hung.
#include "target-harness/signals.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/emulator.h"
#include "target-harness/fault.h"
#include "target-harness/heap.h"
#include "target-harness/modules.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    STACK_SIZE = 256 << 10,
    NEAR = 64 << 10,
    MILLISECOND = 1000000,
    TICK = 5 * MILLISECOND,
    // Ticks spent waiting that make a call blocked. Other threads may just be short of a core.
    WAITS_ALONE = 3,
    WAITS_AMONG_THREADS = 40,
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

// Where the C library leaves its last words before it aborts.
static const struct last_words {
    unsigned size;
    char text[];
} *const *last_words;

static _Noreturn void raise_abort(void)
{
    fault_raise(FAULT_ABORT, NULL, last_words && *last_words ? (*last_words)->text : NULL);
}

static enum fault_kind kind_of_signal(int signal)
{
    if (signal == SIGFPE)
        return FAULT_DIVIDE;
    return signal == SIGILL || signal == SIGTRAP ? FAULT_TRAP : FAULT_SEGV;
}

static enum fault_kind kind_of_access(const siginfo_t *info, const ucontext_t *context)
{
    uintptr_t address = (uintptr_t)info->si_addr;
    // A pointer that no page could have, or a signal that was sent, comes with no address.
    if (info->si_code == SI_KERNEL || info->si_code <= 0)
        return FAULT_SEGV;
    if (address + NEAR < 2 * NEAR)
        return FAULT_NULL;
    if (address != arch_pc(context) && address + NEAR >= arch_sp(context) &&
        address < (uintptr_t)run.stack && pthread_equal(pthread_self(), run.thread))
        return FAULT_STACK;
    enum fault_kind kind = heap_explain(info->si_addr);
    return kind == FAULT_NONE ? FAULT_SEGV : kind;
}

ARCH_HANDLER void signals_on_fault(int signal, siginfo_t *info, void *context)
{
    bool is_access = signal == SIGSEGV || signal == SIGBUS;
    if (is_access && arch_stop_copy(context))
        return;
    if (!run_is_active())
        signals_die(signal);
    if (fault_is_unwinding()) {
        run.retire = true;
        run_end(OUTCOME_FAULT);
    }
    if (!run_in_library())
        run_end(OUTCOME_NO_VALUE);
    if (signal == SIGABRT)
        raise_abort();

    void *address = is_access && info->si_code > 0 ? info->si_addr : NULL;
    uintptr_t pc = arch_pc(context);
    fault_note(is_access ? kind_of_access(info, context) : kind_of_signal(signal), address, NULL);
    run.fault.signal = (uint32_t)signal;
    run.fault.is_write = is_access && arch_is_write(context);
    if (is_access && pc == (uintptr_t)address)
        arch_undo_call(context);
    run.fault.pc = pc;
    fault_unwind();
    run.fault.pc = pc;
    run_end(OUTCOME_FAULT);
}

static int64_t processor_time(void)
{
    struct timespec now = {0};
    arch_syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, (long)&now, 0, 0, 0, 0);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static _Noreturn void interrupt(enum outcome outcome)
{
    // Anything may be half done, in the harness too.
    run.retire = true;
    if (outcome == OUTCOME_FAULT && run.phase == PHASE_CALL)
        fault_raise(FAULT_TIMEOUT, NULL, NULL);
    run_end(outcome == OUTCOME_FAULT ? OUTCOME_NO_VALUE : outcome);
}

static ARCH_HANDLER void on_tick(int signal, siginfo_t *info, void *context)
{
    static uint64_t serial;
    static int64_t began, last;
    static unsigned waits;
    static uint32_t translated;
    (void)signal, (void)info;
    if (!run_is_active() || run.fault.kind != FAULT_NONE)
        return;
    int64_t now = processor_time();
    // Time that QEMU spends on translating is not the program's.
    if (serial != run.serial || translated != emulator_translated()) {
        translated = emulator_translated();
        began = last = now;
        waits = 0;
        serial = run.serial;
        return;
    }
    waits = arch_is_waiting(context) && now - last < TICK / 4 ? waits + 1 : 0;
    last = now;
    if (waits >= (__libc_single_threaded ? WAITS_ALONE : WAITS_AMONG_THREADS))
        interrupt(OUTCOME_BLOCKED);
    if (run.timeout_ms && now - began >= (int64_t)run.timeout_ms * run.slowdown * MILLISECOND)
        interrupt(OUTCOME_FAULT);
}

static void start_tick(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL_TICK};
    event._sigev_un._tid = gettid();
    struct itimerspec period = {{0, TICK}, {0, TICK}};
    int timer = 0;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) != 0 ||
        syscall(SYS_timer_settime, timer, 0, &period, NULL) != 0)
        run_fail("cannot start a timer: %m; raise `ulimit -i`");
}

void signals_prepare(void)
{
    last_words = dlsym(RTLD_DEFAULT, "__abort_msg");
    stack_t stack = {run_reserve(0, STACK_SIZE, PROT_READ | PROT_WRITE), 0, STACK_SIZE};
    sigaltstack(&stack, NULL);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        arch_handle(fault_signals[i], signals_on_fault);
    arch_handle(SIGNAL_TICK, on_tick);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_start(void)
{
    arch_handle(SIGTERM, NULL);
    start_tick();
}

void signals_imitate(int signal)
{
    static const int harmless[] = {0,        SIGCHLD, SIGCONT, SIGURG,
                                   SIGWINCH, SIGPIPE, SIGXFSZ, SIGNAL_TICK};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (signal == harmless[i])
            return;
    if (signal == SIGABRT)
        raise_abort();
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
        if (signal == fault_signals[i]) {
            fault_note(kind_of_signal(signal), NULL, "raised by the library");
            run.fault.signal = (uint32_t)signal;
            fault_unwind();
            fault_end_on_purpose();
        }
    }
    run_end(OUTCOME_EXIT);
}

void signals_die(int signal)
{
    uint64_t none = 0;
    arch_handle(signal, NULL);
    arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&none, 0, sizeof none, 0, 0);
    arch_syscall(SYS_tgkill, arch_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0),
                 arch_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0), signal, 0, 0, 0);
    run_exit(128 + signal);
}
