// The tick follows the wall clock, so that it interrupts a call that waits, but it charges only
// processor time, so that a busy machine or a stopped process makes no program look hung.
#include "target-harness/system/signals.h"

#include "base/memory.h"
#include "sandbox/handlers.h"
#include "target-harness/arch.h"
#include "target-harness/coverage/operands.h"
#include "target-harness/emulator.h"
#include "target-harness/fault.h"
#include "target-harness/heap/heap.h"
#include "target-harness/heap/tails.h"
#include "target-harness/interpreter/objects.h"
#include "target-harness/modules.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/world.h"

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
    WAITS_WHEN_THOROUGH = 200,
    LONGEST_TURN = 2 * TICK, // Of a thread that others wait for. It may be spinning on one of them.
    MOST_RETRIES = 100,      // Of an instruction, after the library's own handler has returned.
};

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
    bool is_first = pthread_equal(pthread_self(), run.thread);
    if (address != arch_pc(context) && address + NEAR >= arch_sp(context) &&
        address < (is_first ? (uintptr_t)run.stack : arch_sp(context) + NEAR))
        return FAULT_STACK;
    enum fault_kind kind = heap_explain(info->si_addr);
    return kind == FAULT_NONE ? FAULT_SEGV : kind;
}

// A library may try an instruction, protect pages of its own, or expect a mapped file to shrink.
// Anything else is a fault whatever its handler would make of it.
static bool may_be_meant(int signal, const siginfo_t *info)
{
    if (signal != SIGSEGV)
        return signal == SIGILL || signal == SIGBUS;
    return run.fault.kind == FAULT_SEGV && info->si_code == SEGV_ACCERR &&
           !modules_find(info->si_addr) && !objects_locate(info->si_addr).is_object &&
           (run.retire || run.cannot_reset || resources_is_mapped((uintptr_t)info->si_addr, 1));
}

// Offers the recorded fault to the library's own handler. True if that returns. If it ends the
// program in any way, the fault stands.
static bool is_mended(int signal, siginfo_t *info, void *context)
{
    static struct shared_fault fault;
    static uint64_t serial;
    static unsigned retries;
    bool is_again =
        serial == run.serial && fault.pc == run.fault.pc && fault.address == run.fault.address;
    retries = is_again ? retries + 1 : 0;
    serial = run.serial;
    if (run.handled || retries > MOST_RETRIES || !may_be_meant(signal, info))
        return false;
    fault = run.fault;
    run.handled = &fault;
    run.fault.kind = FAULT_NONE;
    if (!handlers_call(signal, info, context))
        return false;
    run.handled = NULL;
    return true;
}

ARCH_HANDLER void signals_on_fault(int signal, siginfo_t *info, void *context)
{
    if (operands_handle(signal, context) || tails_handle(signal, info, context))
        return;
    bool is_access = signal == SIGSEGV || signal == SIGBUS;
    if (is_access && arch_stop_copy(context))
        return;
    if (run.phase == PHASE_START && signal == SIGILL && handlers_call(signal, info, context))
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
    if (!is_mended(signal, info, context))
        run_end(OUTCOME_FAULT);
}

static _Noreturn void interrupt(enum outcome outcome, const ucontext_t *context)
{
    // Outside the library's own code anything may be half done, in the harness too.
    run.retire |= run.phase != PHASE_CALL || !modules_in_library((const void *)arch_pc(context));
    if (outcome == OUTCOME_FAULT && run.phase == PHASE_CALL)
        fault_raise(FAULT_TIMEOUT, NULL, NULL);
    run_end(outcome == OUTCOME_FAULT ? OUTCOME_NO_VALUE : outcome);
}

static unsigned count_waits_to_block(void)
{
    if (__libc_single_threaded)
        return WAITS_ALONE;
    return run.thorough ? WAITS_WHEN_THOROUGH : WAITS_AMONG_THREADS;
}

static ARCH_HANDLER void on_tick(int signal, siginfo_t *info, void *context)
{
    static uint64_t serial;
    static uint64_t turn;
    static int64_t began, last, turn_began;
    static unsigned waits;
    static uint32_t translated;
    (void)signal, (void)info;
    run.ticks++;
    if (!run_is_active() || run.fault.kind != FAULT_NONE)
        return;
    int64_t now = run_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    // Time that QEMU spends on translating is not the program's.
    if (serial != run.serial || translated != emulator_translated()) {
        translated = emulator_translated();
        began = last = turn_began = now;
        waits = 0;
        serial = run.serial;
        return;
    }
    waits = arch_is_waiting(context) && now - last < TICK / 4 ? waits + 1 : 0;
    last = now;
    turn_began = turn == threads_turn() ? turn_began : now;
    turn = threads_turn();
    if (threads_have_work() &&
        (waits >= WAITS_ALONE || now - turn_began >= (int64_t)LONGEST_TURN * run.slowdown))
        run.stop_dispatch();
    if (waits >= count_waits_to_block())
        interrupt(OUTCOME_BLOCKED, context);
    if (run.timeout_ms && now - began >= (int64_t)run.timeout_ms * run.slowdown * MILLISECOND)
        interrupt(world_seems_blocked() ? OUTCOME_BLOCKED : OUTCOME_FAULT, context);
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

void signals_catch_faults(void)
{
    handlers_start();
    handlers_set_stack(run_reserve(0, STACK_SIZE, PROT_READ | PROT_WRITE), STACK_SIZE);
    for (int signal = 1; signal < NSIG; signal++)
        if (handlers_is_fault(signal))
            arch_handle(signal, signals_on_fault);
}

void signals_prepare(void)
{
    last_words = dlsym(RTLD_DEFAULT, "__abort_msg");
    signals_catch_faults(); // The library may have gone round the C library.
    handlers_save();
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

void signals_imitate(int signal, void *context)
{
    static const int harmless[] = {0,        SIGCHLD, SIGCONT, SIGURG,
                                   SIGWINCH, SIGPIPE, SIGXFSZ, SIGNAL_TICK};
    if (signal == SIGABRT)
        raise_abort();
    if (handlers_is_fault(signal)) {
        fault_note(kind_of_signal(signal), NULL, "raised by the library");
        run.fault.signal = (uint32_t)signal;
        fault_unwind();
        fault_end_on_purpose();
    }
    const struct sigaction *action = handlers_find(signal);
    if (action && action->sa_handler != SIG_DFL) {
        handlers_call(signal, &(siginfo_t){.si_signo = signal, .si_code = SI_TKILL}, context);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (signal == harmless[i])
            return;
    run_end(OUTCOME_EXIT);
}

void signals_die(int signal)
{
    uint64_t none = 0;
    if (run.has_plugin)
        emulator_ask(TRACER_DIE, (uintptr_t)signal, 0);
    arch_handle(signal, NULL);
    arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&none, 0, sizeof none, 0, 0);
    arch_syscall(SYS_tgkill, arch_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0),
                 arch_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0), signal, 0, 0, 0);
    run_exit(128 + signal);
}
