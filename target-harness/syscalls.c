// One table says what to do with each call: make it and note what it took, imitate it so that it
// neither waits nor varies, or end the program. A call that is not in the table is made, and if it
// succeeds the process retires, since we do not know how to undo it.
//
// This runs in a signal handler, on arguments that may be bad, so it reads them with arch_copy.
#include "target-harness/syscalls.h"

#include "base/memory.h"
#include "target-harness/arch.h"
#include "target-harness/fault.h"
#include "target-harness/resources.h"
#include "target-harness/signals.h"
#include "target-harness/world.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    MOST_OUTPUT = 1 << 20,    // Of one program. The rest is dropped.
    MOST_WRITTEN = 128 << 20, // To files, by one program. Then the disk is full.
};

static uint64_t output_size, written_size;

static long pass(struct syscall *call)
{
    const long *a = call->arguments;
    return arch_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long retire(struct syscall *call)
{
    long result = pass(call);
    run.retire |= result >= 0;
    return result;
}

static long repeat(struct syscall *call)
{
    call->must_repeat = true;
    return 0;
}

static long succeed(struct syscall *call)
{
    (void)call;
    return 0;
}

static bool fetch(void *to, long address, size_t size)
{
    return arch_copy(to, (const void *)address, size) == 0;
}

static long store(long address, const void *from, size_t size)
{
    return arch_copy((void *)address, from, size) == 0 ? 0 : -EFAULT;
}

static int first_descriptor(const struct syscall *call)
{
    return (int)call->arguments[0];
}

// Files and descriptors.

// Returns the length of a path, of which `text` gets as much as can be read.
static size_t fetch_path(char text[PATH_MAX], long address)
{
    size_t length = 0;
    while (length < PATH_MAX - 1 && fetch(&text[length], address + (long)length, 1) && text[length])
        length++;
    text[length] = '\0';
    return length;
}

static long make_descriptor(struct syscall *call)
{
    long fd = pass(call);
    if (fd >= 0)
        resources_opened(fd, FD_PROGRAM);
    return fd;
}

// The arguments of open, which openat has one place later.
static const long *open_arguments(const struct syscall *call)
{
    return call->arguments + (call->number == SYS_openat);
}

static long open_file(struct syscall *call)
{
    char path[PATH_MAX];
    if (open_arguments(call)[1] & O_CREAT)
        resources_made_file();
    long fd = pass(call);
    if (fd < 0)
        return fd;
    fetch_path(path, open_arguments(call)[0]);
    bool is_random = strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
    resources_opened(fd, is_random ? FD_RANDOM : FD_PROGRAM);
    return fd;
}

static long make_entry(struct syscall *call)
{
    resources_made_file();
    return pass(call);
}

static long make_pipe(struct syscall *call)
{
    int ends[2];
    long result = pass(call);
    if (result == 0 && fetch(ends, call->arguments[0], sizeof ends)) {
        resources_opened(ends[0], FD_PROGRAM);
        resources_opened(ends[1], FD_PROGRAM);
    }
    return result;
}

static long close_descriptor(struct syscall *call)
{
    int fd = first_descriptor(call);
    long result = resources_use_of(fd) == FD_STANDARD ? 0 : pass(call);
    resources_closed(fd);
    return result;
}

// A copy of a standard descriptor would lack its protection, so it is the null device instead.
static long duplicate(struct syscall *call)
{
    if (resources_use_of(first_descriptor(call)) != FD_STANDARD)
        return make_descriptor(call);
    struct syscall null = {SYS_openat, {AT_FDCWD, (long)"/dev/null", O_RDWR}, false};
    return make_descriptor(&null);
}

static long duplicate_onto(struct syscall *call)
{
    int target = (int)call->arguments[1];
    if (resources_use_of(target) == FD_HIDDEN ||
        resources_use_of(first_descriptor(call)) == FD_STANDARD)
        return -EBADF;
    long fd = pass(call);
    if (fd >= 0 && fd != first_descriptor(call)) {
        resources_closed(fd);
        resources_opened(fd, FD_PROGRAM);
    }
    return fd;
}

// The standard descriptors may be the user's terminal or log. They behave as pipes.
static long change_file(struct syscall *call)
{
    return resources_use_of(first_descriptor(call)) == FD_STANDARD ? -ESPIPE : pass(call);
}

static long control_file(struct syscall *call)
{
    int command = (int)call->arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return duplicate(call);
    return command == F_GETFL || command == F_GETFD ? pass(call) : change_file(call);
}

static long control_device(struct syscall *call)
{
    return resources_use_of(first_descriptor(call)) == FD_STANDARD ? -ENOTTY : pass(call);
}

static long give_random(long buffer, long size)
{
    size = (long)MIN_OF((size_t)size, 1 << 20);
    return world_random((void *)buffer, (size_t)size) ? size : -EFAULT;
}

static long get_random(struct syscall *call)
{
    return give_random(call->arguments[0], call->arguments[1]);
}

static long read_file(struct syscall *call)
{
    enum descriptor_use use = resources_use_of(first_descriptor(call));
    if (use == FD_RANDOM && call->number == SYS_read)
        return give_random(call->arguments[1], call->arguments[2]);
    run.retire |= use == FD_LIBRARY; // Its position moves.
    return use == FD_STANDARD ? 0 : pass(call);
}

static long size_to_write(const struct syscall *call)
{
    if (call->number == SYS_write)
        return call->arguments[2] & INT_MAX;
    struct iovec part;
    size_t size = 0;
    for (long i = 0; i < MIN_OF(call->arguments[2], IOV_MAX); i++)
        if (fetch(&part, call->arguments[1] + i * (long)sizeof part, sizeof part))
            size += part.iov_len;
    return (long)(size & INT_MAX);
}

static long write_file(struct syscall *call)
{
    bool is_output = resources_use_of(first_descriptor(call)) == FD_STANDARD;
    if (is_output && call->number != SYS_write && call->number != SYS_writev)
        return -ESPIPE;
    if (is_output && output_size > MOST_OUTPUT)
        return size_to_write(call);
    if (!is_output && written_size > MOST_WRITTEN)
        return -ENOSPC;
    long result = pass(call);
    if (result > 0)
        *(is_output ? &output_size : &written_size) += (uint64_t)result;
    return result;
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
    long start = pass(call);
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
    long result = pass(call);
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
    long start = pass(call);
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
    return is_own ? pass(call) : retire(call);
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
    if (!fetch(&time, address, sizeof time))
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
        return pass(call);
    if (!fetch(&word, call->arguments[0], sizeof word))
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
    long ready = pass(call);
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
    if (*timeout && !fetch(&wait, *timeout, sizeof wait))
        return -EFAULT;
    return poll_once(call, timeout, (long)&zero, *timeout ? &wait : NULL);
}

static long get_time(struct syscall *call)
{
    struct timespec now = world_now();
    return store(call->arguments[1], &now, sizeof now);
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
    return pass(call);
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
        return pass(call);
    if (signal != SIGSYS && signal != SIGNAL_TICK)
        return repeat(call);
    call->arguments[1] = 0;
    return pass(call);
}

// A sanitizer asks before each jump. It is only this handler that is on that stack.
static long set_signal_stack(struct syscall *call)
{
    stack_t stack;
    if (call->arguments[0])
        return repeat(call);
    arch_syscall(SYS_sigaltstack, 0, (long)&stack, 0, 0, 0, 0);
    stack.ss_flags &= ~SS_ONSTACK;
    return call->arguments[1] ? store(call->arguments[1], &stack, sizeof stack) : 0;
}

// With no handler of the library's, a mask changes nothing but the answer to the next question.
static uint64_t signal_mask;

static long set_mask(struct syscall *call)
{
    uint64_t old = signal_mask, set;
    if (call->arguments[1] && !fetch(&set, call->arguments[1], sizeof set))
        return -EFAULT;
    if (call->arguments[1] && call->arguments[0] == SIG_SETMASK)
        signal_mask = set;
    else if (call->arguments[1])
        signal_mask = call->arguments[0] == SIG_BLOCK ? old | set : old & ~set;
    return call->arguments[2] ? store(call->arguments[2], &old, sizeof old) : 0;
}

static long set_limit(struct syscall *call)
{
    return call->arguments[2] ? retire(call) : pass(call);
}

enum {
    TAKES_FD = 1, // As its first argument.
    PATH_FIRST = 2,
    PATH_SECOND = 4,
    WRITES_PATH = 8,
};

static const struct rule {
    long (*make)(struct syscall *call);
    uint8_t traits;
} rules[] = {
    [SYS_openat] = {open_file, PATH_SECOND},
    [SYS_newfstatat] = {pass, TAKES_FD | PATH_SECOND},
    [SYS_statx] = {pass, TAKES_FD | PATH_SECOND},
    [SYS_faccessat] = {pass, PATH_SECOND},
    [SYS_faccessat2] = {pass, PATH_SECOND},
    [SYS_readlinkat] = {pass, PATH_SECOND},
    [SYS_statfs] = {pass, PATH_FIRST},
    [SYS_chdir] = {retire, PATH_FIRST},
    [SYS_unlinkat] = {pass, PATH_SECOND | WRITES_PATH},
    [SYS_mkdirat] = {make_entry, PATH_SECOND | WRITES_PATH},
    [SYS_renameat] = {pass, PATH_SECOND | WRITES_PATH},
    [SYS_renameat2] = {pass, PATH_SECOND | WRITES_PATH},
    [SYS_linkat] = {make_entry, PATH_SECOND},
    [SYS_symlinkat] = {make_entry},
    [SYS_getcwd] = {pass},

    [SYS_close] = {close_descriptor, TAKES_FD},
    [SYS_dup] = {duplicate, TAKES_FD},
    [SYS_dup3] = {duplicate_onto, TAKES_FD},
    [SYS_pipe2] = {make_pipe},
    [SYS_eventfd2] = {make_descriptor},
    [SYS_epoll_create1] = {make_descriptor},
    [SYS_memfd_create] = {make_descriptor},
    [SYS_read] = {read_file, TAKES_FD},
    [SYS_readv] = {read_file, TAKES_FD},
    [SYS_pread64] = {change_file, TAKES_FD},
    [SYS_preadv] = {change_file, TAKES_FD},
    [SYS_preadv2] = {change_file, TAKES_FD},
    [SYS_getdents64] = {read_file, TAKES_FD},
    [SYS_write] = {write_file, TAKES_FD},
    [SYS_writev] = {write_file, TAKES_FD},
    [SYS_pwrite64] = {write_file, TAKES_FD},
    [SYS_pwritev] = {write_file, TAKES_FD},
    [SYS_pwritev2] = {write_file, TAKES_FD},
    [SYS_sendfile] = {write_file, TAKES_FD},
    [SYS_lseek] = {change_file, TAKES_FD},
    [SYS_ftruncate] = {change_file, TAKES_FD},
    [SYS_flock] = {change_file, TAKES_FD},
    [SYS_fcntl] = {control_file, TAKES_FD},
    [SYS_ioctl] = {control_device, TAKES_FD},
    [SYS_fstat] = {pass, TAKES_FD},
    [SYS_fstatfs] = {pass, TAKES_FD},
    [SYS_epoll_ctl] = {pass, TAKES_FD},
    [SYS_fsync] = {succeed, TAKES_FD},
    [SYS_fdatasync] = {succeed, TAKES_FD},
    [SYS_fadvise64] = {succeed, TAKES_FD},

    [SYS_mmap] = {map_memory},
    [SYS_munmap] = {unmap_memory},
    [SYS_mremap] = {remap_memory},
    [SYS_mprotect] = {change_memory},
    [SYS_madvise] = {change_memory},
    [SYS_mlock] = {succeed},
    [SYS_munlock] = {succeed},
    [SYS_msync] = {pass},

    [SYS_nanosleep] = {sleep_plain},
    [SYS_clock_nanosleep] = {sleep_on_clock},
    [SYS_sched_yield] = {succeed},
    [SYS_futex] = {wait_on_futex},
    [SYS_ppoll] = {poll_by_time},
    [SYS_pselect6] = {poll_by_time},
    [SYS_epoll_pwait] = {poll_by_milliseconds, TAKES_FD},
    [SYS_rt_sigsuspend] = {block},
    [SYS_clock_gettime] = {get_time},
    [SYS_getrandom] = {get_random},

    [SYS_exit] = {leave},
    [SYS_exit_group] = {leave},
    [SYS_kill] = {send_signal},
    [SYS_tkill] = {send_signal},
    [SYS_tgkill] = {send_signal},
    [SYS_rt_sigaction] = {set_handler},
    [SYS_rt_sigprocmask] = {set_mask},
    [SYS_rt_sigreturn] = {repeat},
    [SYS_sigaltstack] = {set_signal_stack},
    [SYS_clone] = {repeat},
    [SYS_clone3] = {repeat},
    [SYS_prlimit64] = {set_limit},
    [SYS_getpid] = {get_pid},
    [SYS_getppid] = {get_pid},
    [SYS_sched_getaffinity] = {get_affinity},
    [SYS_gettid] = {pass},
    [SYS_getuid] = {pass},
    [SYS_geteuid] = {pass},
    [SYS_getgid] = {pass},
    [SYS_getegid] = {pass},
    [SYS_getgroups] = {pass},
    [SYS_getrlimit] = {pass},
    [SYS_getrusage] = {pass},
    [SYS_times] = {pass},
    [SYS_clock_getres] = {pass},
    [SYS_uname] = {pass},
    [SYS_sysinfo] = {pass},
    [SYS_getcpu] = {pass},

#ifdef SYS_open // Older forms, which newer architectures lack.
    [SYS_open] = {open_file, PATH_FIRST},
    [SYS_creat] = {retire, PATH_FIRST | WRITES_PATH},
    [SYS_stat] = {pass, PATH_FIRST},
    [SYS_lstat] = {pass, PATH_FIRST},
    [SYS_access] = {pass, PATH_FIRST},
    [SYS_readlink] = {pass, PATH_FIRST},
    [SYS_unlink] = {pass, PATH_FIRST | WRITES_PATH},
    [SYS_rmdir] = {pass, PATH_FIRST | WRITES_PATH},
    [SYS_rename] = {pass, PATH_FIRST | WRITES_PATH},
    [SYS_mkdir] = {make_entry, PATH_FIRST | WRITES_PATH},
    [SYS_link] = {make_entry, PATH_FIRST},
    [SYS_symlink] = {make_entry},
    [SYS_dup2] = {duplicate_onto, TAKES_FD},
    [SYS_pipe] = {make_pipe},
    [SYS_poll] = {poll_by_milliseconds},
    [SYS_epoll_wait] = {poll_by_milliseconds, TAKES_FD},
    [SYS_select] = {poll_by_time},
    [SYS_pause] = {block},
    [SYS_fork] = {repeat},
    [SYS_vfork] = {repeat},
#endif
};

static void observe_path(const struct syscall *call, const struct rule *rule)
{
    char path[PATH_MAX];
    size_t length = fetch_path(path, call->arguments[rule->traits & PATH_FIRST ? 0 : 1]);
    // An empty path beside a descriptor means that descriptor.
    if (length == 0 && rule->traits & TAKES_FD)
        return;
    struct shared_event *event = run_event(EVENT_PATH, NO_STATEMENT);
    if (!event)
        return;
    event->size = (uint32_t)MIN_OF(length, sizeof event->bytes);
    arch_copy(event->bytes, path + length - event->size, event->size);
    event->value = rule->traits & WRITES_PATH ||
                   (rule->make == open_file && open_arguments(call)[1] & (O_ACCMODE | O_CREAT));
}

static void observe_descriptor(int fd)
{
    const struct shared_run *record = run.record;
    for (uint32_t i = MIN_OF(record->event_count, SHARED_EVENTS); i-- > 0;) {
        if (record->events[i].call != run.statement)
            break;
        if (record->events[i].kind == EVENT_DESCRIPTOR && record->events[i].value == (uint64_t)fd)
            return;
    }
    struct shared_event *event = run_event(EVENT_DESCRIPTOR, NO_STATEMENT);
    if (event)
        event->value = (uint64_t)fd;
}

long syscalls_make(struct syscall *call)
{
    if ((size_t)call->number >= COUNT_OF(rules) || !rules[call->number].make)
        return retire(call);
    const struct rule *rule = &rules[call->number];
    if (run.observe && rule->traits & (PATH_FIRST | PATH_SECOND))
        observe_path(call, rule);
    if (rule->traits & TAKES_FD && first_descriptor(call) != AT_FDCWD) {
        if (run.observe)
            observe_descriptor(first_descriptor(call));
        if (resources_use_of(first_descriptor(call)) == FD_HIDDEN)
            return -EBADF;
    }
    return rule->make(call);
}

void syscalls_reset(void)
{
    output_size = written_size = signal_mask = 0;
}
