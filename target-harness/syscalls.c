// A table says what to do with each call: make it and note what it took, imitate it so that it
// neither waits nor varies, or end the program. A call that is in neither this table nor that of
// file_calls.c is made, and if it succeeds the process retires, since we do not know how to undo
// it.
#include "target-harness/syscalls.h"

#include "base/memory.h"
#include "target-harness/fault.h"
#include "target-harness/file_calls.h"
#include "target-harness/resources.h"
#include "target-harness/signals.h"
#include "target-harness/world.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static long repeat(struct syscall *call)
{
    call->must_repeat = true;
    return 0;
}

// Memory.

static long map_memory(struct syscall *call)
{
    size_t size = (size_t)call->arguments[1];
    long protection = call->arguments[2], flags = call->arguments[3];
    bool counts = flags & MAP_ANONYMOUS && !(flags & MAP_NORESERVE) && protection & PROT_WRITE;
    enum descriptor_use use = resources_use_of((int)call->arguments[4]);
    if (!(flags & MAP_ANONYMOUS) && (use == FD_HIDDEN || use == FD_STANDARD))
        return -EBADF;
    if (counts)
        fault_check_memory(size);
    long start = syscall_pass(call);
    if (start < 0)
        return start;
    // Code is being loaded, which changes records of the loader's that lie outside its data.
    run.retire |= protection & PROT_EXEC && !(flags & MAP_ANONYMOUS);
    run.memory += counts ? (int64_t)size : 0;
    if (flags & MAP_FIXED)
        run.retire |= !resources_is_mapped((uintptr_t)start, size);
    else
        resources_mapped((uintptr_t)start, size);
    return start;
}

static long unmap_memory(struct syscall *call)
{
    long result = syscall_pass(call);
    if (result == 0) {
        resources_unmapped((uintptr_t)call->arguments[0], (size_t)call->arguments[1]);
        run.memory -= MIN_OF(call->arguments[1], MAX_OF(run.memory, 0));
    }
    return result;
}

static long remap_memory(struct syscall *call)
{
    size_t old_size = (size_t)call->arguments[1], size = (size_t)call->arguments[2];
    fault_check_memory(size - MIN_OF(size, old_size));
    long start = syscall_pass(call);
    if (start >= 0) {
        resources_unmapped((uintptr_t)call->arguments[0], old_size);
        resources_mapped((uintptr_t)start, size);
        run.memory += (int64_t)(size - old_size);
    }
    return start;
}

static long change_memory(struct syscall *call)
{
    bool is_own = resources_is_mapped((uintptr_t)call->arguments[0], (size_t)call->arguments[1]);
    return is_own ? syscall_pass(call) : syscall_retire(call);
}

// Waiting. The process has one thread, so only time can change while it waits.

static long block(struct syscall *call)
{
    (void)call;
    run_end(OUTCOME_BLOCKED);
}

static long skip_time(long address, bool is_moment)
{
    struct timespec time;
    if (!syscall_fetch(&time, address, sizeof time))
        return -EFAULT;
    (is_moment ? world_sleep_until : world_sleep)(time);
    return 0;
}

static long sleep_plain(struct syscall *call)
{
    return skip_time(call->arguments[0], false);
}

static long sleep_on_clock(struct syscall *call)
{
    return skip_time(call->arguments[2], call->arguments[1] & TIMER_ABSTIME);
}

static long wait_on_futex(struct syscall *call)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK, word;
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return syscall_pass(call);
    if (!syscall_fetch(&word, call->arguments[0], sizeof word))
        return -EFAULT;
    if (word != (int)call->arguments[2])
        return -EAGAIN;
    if (!call->arguments[3])
        return block(call);
    skip_time(call->arguments[3], operation == FUTEX_WAIT_BITSET);
    return -ETIMEDOUT;
}

// Looks once, with `*timeout` as zero. If nothing is ready, the wait is over or endless.
static long poll_once(struct syscall *call, long *timeout, long zero, const struct timespec *wait)
{
    *timeout = zero;
    long ready = syscall_pass(call);
    if (ready == 0 && !wait)
        return block(call);
    if (ready == 0)
        world_sleep(*wait);
    return ready == -EINTR ? 0 : ready;
}

static long poll_by_milliseconds(struct syscall *call)
{
    bool is_epoll = call->number == SYS_epoll_pwait;
#ifdef SYS_epoll_wait
    is_epoll |= call->number == SYS_epoll_wait;
#endif
    long *timeout = &call->arguments[is_epoll ? 3 : 2];
    long milliseconds = (int)*timeout;
    struct timespec wait = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return poll_once(call, timeout, 0, milliseconds < 0 ? NULL : &wait);
}

static long poll_by_time(struct syscall *call)
{
    long *timeout = &call->arguments[call->number == SYS_ppoll ? 2 : 4];
    struct timespec wait, zero = {0};
    if (*timeout && !syscall_fetch(&wait, *timeout, sizeof wait))
        return -EFAULT;
    return poll_once(call, timeout, (long)&zero, *timeout ? &wait : NULL);
}

static long get_time(struct syscall *call)
{
    struct timespec now = world_now();
    return syscall_store(call->arguments[1], &now, sizeof now);
}

// The process and its signals.

static long get_pid(struct syscall *call)
{
    (void)call;
    return WORLD_PID;
}

static long get_affinity(struct syscall *call)
{
    if ((int)call->arguments[0] == WORLD_PID)
        call->arguments[0] = 0;
    return syscall_pass(call);
}

static long leave(struct syscall *call)
{
    (void)call;
    run_end(OUTCOME_EXIT);
}

static long send_signal(struct syscall *call)
{
    int target = (int)call->arguments[0];
    int signal = (int)call->arguments[call->number == SYS_tgkill ? 2 : 1];
    if (target != WORLD_PID && target != arch_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0))
        return -EPERM;
    if (signal < 0 || signal >= NSIG)
        return -EINVAL;
    signals_imitate(signal);
    return 0;
}

// The library's handler would return through a dispatched call, perhaps with SIGSYS blocked.
static long set_handler(struct syscall *call)
{
    int signal = (int)call->arguments[0];
    if (!call->arguments[1])
        return syscall_pass(call);
    if (signal != SIGSYS && signal != SIGNAL_TICK)
        return repeat(call);
    call->arguments[1] = 0;
    return syscall_pass(call);
}

// A sanitizer asks before each jump. It is only this handler that is on that stack.
static long set_signal_stack(struct syscall *call)
{
    stack_t stack;
    if (call->arguments[0])
        return repeat(call);
    arch_syscall(SYS_sigaltstack, 0, (long)&stack, 0, 0, 0, 0);
    stack.ss_flags &= ~SS_ONSTACK;
    return call->arguments[1] ? syscall_store(call->arguments[1], &stack, sizeof stack) : 0;
}

// With no handler of the library's, a mask changes nothing but the answer to the next question.
static uint64_t signal_mask;

static long set_mask(struct syscall *call)
{
    uint64_t old = signal_mask, set;
    if (call->arguments[1] && !syscall_fetch(&set, call->arguments[1], sizeof set))
        return -EFAULT;
    if (call->arguments[1] && call->arguments[0] == SIG_SETMASK)
        signal_mask = set;
    else if (call->arguments[1])
        signal_mask = call->arguments[0] == SIG_BLOCK ? old | set : old & ~set;
    return call->arguments[2] ? syscall_store(call->arguments[2], &old, sizeof old) : 0;
}

static long set_limit(struct syscall *call)
{
    return call->arguments[2] ? syscall_retire(call) : syscall_pass(call);
}

static long (*const makers[])(struct syscall *call) = {
    [SYS_mmap] = map_memory,
    [SYS_munmap] = unmap_memory,
    [SYS_mremap] = remap_memory,
    [SYS_mprotect] = change_memory,
    [SYS_madvise] = change_memory,
    [SYS_mlock] = syscall_succeed,
    [SYS_munlock] = syscall_succeed,
    [SYS_msync] = syscall_pass,

    [SYS_nanosleep] = sleep_plain,
    [SYS_clock_nanosleep] = sleep_on_clock,
    [SYS_sched_yield] = syscall_succeed,
    [SYS_futex] = wait_on_futex,
    [SYS_ppoll] = poll_by_time,
    [SYS_pselect6] = poll_by_time,
    [SYS_epoll_pwait] = poll_by_milliseconds,
    [SYS_rt_sigsuspend] = block,
    [SYS_clock_gettime] = get_time,

    [SYS_exit] = leave,
    [SYS_exit_group] = leave,
    [SYS_kill] = send_signal,
    [SYS_tkill] = send_signal,
    [SYS_tgkill] = send_signal,
    [SYS_rt_sigaction] = set_handler,
    [SYS_rt_sigprocmask] = set_mask,
    [SYS_rt_sigreturn] = repeat,
    [SYS_sigaltstack] = set_signal_stack,
    [SYS_clone] = repeat,
    [SYS_clone3] = repeat,
    [SYS_prlimit64] = set_limit,
    [SYS_getpid] = get_pid,
    [SYS_getppid] = get_pid,
    [SYS_sched_getaffinity] = get_affinity,
    [SYS_gettid] = syscall_pass,
    [SYS_getuid] = syscall_pass,
    [SYS_geteuid] = syscall_pass,
    [SYS_getgid] = syscall_pass,
    [SYS_getegid] = syscall_pass,
    [SYS_getgroups] = syscall_pass,
    [SYS_getrlimit] = syscall_pass,
    [SYS_getrusage] = syscall_pass,
    [SYS_times] = syscall_pass,
    [SYS_clock_getres] = syscall_pass,
    [SYS_uname] = syscall_pass,
    [SYS_sysinfo] = syscall_pass,
    [SYS_getcpu] = syscall_pass,
    [SYS_getcwd] = syscall_pass,

#ifdef SYS_open // Older forms, which newer architectures lack.
    [SYS_poll] = poll_by_milliseconds,
    [SYS_epoll_wait] = poll_by_milliseconds,
    [SYS_select] = poll_by_time,
    [SYS_pause] = block,
    [SYS_fork] = repeat,
    [SYS_vfork] = repeat,
#endif
};

long syscalls_make(struct syscall *call)
{
    if ((size_t)call->number < COUNT_OF(makers) && makers[call->number])
        return makers[call->number](call);
    return file_calls_include(call->number) ? file_calls_make(call) : syscall_retire(call);
}

void syscalls_reset(void)
{
    signal_mask = 0;
    file_calls_reset();
}
