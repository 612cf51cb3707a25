#include "target-harness/system/waits.h"

#include "base/memory.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/world.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>

static bool is_zero(struct timespec time)
{
    return !time.tv_sec && !time.tv_nsec;
}

static long block(struct syscall *call)
{
    return threads_wait(call, WAIT_FOR_NOTHING, NO_DEADLINE);
}

static long skip_time(struct syscall *call, long address, bool is_moment)
{
    struct timespec time;
    if (!syscall_fetch(&time, address, sizeof time))
        return -EFAULT;
    if (is_moment || !is_zero(time) || threads_are_several())
        threads_wait(call, WAIT_FOR_NOTHING, world_deadline(time, is_moment));
    return 0;
}

static long sleep_plain(struct syscall *call)
{
    return skip_time(call, call->arguments[0], false);
}

static long sleep_on_clock(struct syscall *call)
{
    return skip_time(call, call->arguments[2], call->arguments[1] & TIMER_ABSTIME);
}

// A little time passes, since the thread that it waits for may be asleep.
static long yield(struct syscall *call)
{
    struct timespec millisecond = {.tv_nsec = 1000000};
    if (threads_are_several())
        threads_wait(call, WAIT_FOR_NOTHING, world_deadline(millisecond, false));
    return 0;
}

static long use_futex(struct syscall *call)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK, word;
    uintptr_t address = (uintptr_t)call->arguments[0];
    struct timespec time = {0};
    if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        return threads_wake(address, (int)call->arguments[2]);
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return threads_are_several() ? syscall_repeat(call) : syscall_pass(call);
    if (!syscall_fetch(&word, call->arguments[0], sizeof word) ||
        (call->arguments[3] && !syscall_fetch(&time, call->arguments[3], sizeof time)))
        return -EFAULT;
    if (word != (int)call->arguments[2])
        return -EAGAIN;
    return threads_wait(call, address,
                        call->arguments[3] ? world_deadline(time, operation == FUTEX_WAIT_BITSET)
                                           : NO_DEADLINE);
}

// Looks with `*timeout` as zero, and again whenever another thread has used a descriptor.
static long poll_briefly(struct syscall *call, long *timeout, long zero,
                         const struct timespec *wait)
{
    int64_t deadline = wait ? world_deadline(*wait, false) : NO_DEADLINE;
    *timeout = zero;
    long ready = syscall_pass(call);
    while (ready == 0 && !(wait && is_zero(*wait)) &&
           threads_wait(call, WAIT_FOR_DESCRIPTORS, deadline) == 0 && !call->must_repeat)
        ready = syscall_pass(call);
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
    return poll_briefly(call, timeout, 0, milliseconds < 0 ? NULL : &wait);
}

static long poll_by_time(struct syscall *call)
{
    long *timeout = &call->arguments[call->number == SYS_ppoll ? 2 : 4];
    struct timespec wait, zero = {0};
    // A look empties the sets of `select`, so there cannot be a second.
    if (call->number != SYS_ppoll && (int)call->arguments[0] > 0 && threads_are_several())
        return syscall_repeat(call);
    if (*timeout && !syscall_fetch(&wait, *timeout, sizeof wait))
        return -EFAULT;
    return poll_briefly(call, timeout, (long)&zero, *timeout ? &wait : NULL);
}

static syscall_maker *const makers[] = {
    [SYS_nanosleep] = sleep_plain,
    [SYS_clock_nanosleep] = sleep_on_clock,
    [SYS_sched_yield] = yield,
    [SYS_futex] = use_futex,
    [SYS_ppoll] = poll_by_time,
    [SYS_pselect6] = poll_by_time,
    [SYS_epoll_pwait] = poll_by_milliseconds,
    [SYS_rt_sigsuspend] = block,
#ifdef SYS_open // Older forms, which newer architectures lack.
    [SYS_poll] = poll_by_milliseconds,
    [SYS_epoll_wait] = poll_by_milliseconds,
    [SYS_select] = poll_by_time,
    [SYS_pause] = block,
#endif
};

syscall_maker *waits_find(long number)
{
    return (size_t)number < COUNT_OF(makers) ? makers[number] : NULL;
}

bool waits_for_input(struct syscall *call, int fd)
{
    struct pollfd source = {.fd = fd, .events = POLLIN};
    struct timespec zero = {0};
    while (!call->must_repeat && threads_are_several() &&
           arch_syscall(SYS_ppoll, (long)&source, 1, (long)&zero, 0, 0, 0) == 0 &&
           !(arch_syscall(SYS_fcntl, fd, F_GETFL, 0, 0, 0, 0) & O_NONBLOCK))
        threads_wait(call, WAIT_FOR_DESCRIPTORS, NO_DEADLINE);
    return !call->must_repeat;
}
