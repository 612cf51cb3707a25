// A table says what to do with each call: make it and note what it took, imitate it so that it
// neither waits nor varies, or end the program. A call that is in neither this table nor those of
// waits.c, socket_calls.c and file_calls.c is made, and if it succeeds the process retires, since
// we do not know how to undo it.
#include "target-harness/system/syscalls.h"

#include "base/memory.h"
#include "sandbox/handlers.h"
#include "target-harness/fault.h"
#include "target-harness/system/file_calls.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/signals.h"
#include "target-harness/system/socket_calls.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/waits.h"
#include "target-harness/system/world.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    SIGNAL_SET_IDS = 33,
};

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

// The process and its signals.

static long get_time(struct syscall *call)
{
    struct timespec now = world_now();
    return syscall_store(call->arguments[1], &now, sizeof now);
}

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
    if (call->number == SYS_exit)
        threads_exit();
    run_end(OUTCOME_EXIT);
}

// The C library then falls back on `clone`.
static long refuse(struct syscall *call)
{
    (void)call;
    return -ENOSYS;
}

static long send_signal(struct syscall *call)
{
    bool is_to_thread = call->number == SYS_tgkill;
    int target = (int)call->arguments[0], signal = (int)call->arguments[1 + is_to_thread];
    long own_id = arch_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
    if (target != WORLD_PID && target != own_id)
        return -EPERM;
    if (signal < 0 || signal >= NSIG)
        return -EINVAL;
    if (is_to_thread && (int)call->arguments[1] != arch_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0)) {
        call->arguments[0] = own_id;
        return syscall_repeat(call);
    }
    signals_imitate(signal, call->context);
    return 0;
}

// Most handlers are set through handlers.c, and never get here. A real one would return through a
// dispatched call, perhaps with SIGSYS blocked. The C library sets one for itself, with its first
// thread, that only `setuid` and its kin need.
static long set_handler(struct syscall *call)
{
    int signal = (int)call->arguments[0];
    if (call->arguments[1] && !handlers_is_reserved(signal) && signal != SIGNAL_SET_IDS)
        return syscall_repeat(call);
    call->arguments[1] = 0;
    return syscall_pass(call);
}

// A sanitizer asks before each jump. It is only this handler that is on that stack.
static long set_signal_stack(struct syscall *call)
{
    stack_t stack;
    if (call->arguments[0])
        return syscall_repeat(call);
    arch_syscall(SYS_sigaltstack, 0, (long)&stack, 0, 0, 0, 0);
    stack.ss_flags &= ~SS_ONSTACK;
    return call->arguments[1] ? syscall_store(call->arguments[1], &stack, sizeof stack) : 0;
}

// With no real handler of the library's, a mask changes nothing but the answer to the next
// question.
static _Thread_local uint64_t signal_mask __attribute__((tls_model("initial-exec")));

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

// Threads like to name themselves.
static long control_process(struct syscall *call)
{
    return call->arguments[0] == PR_SET_NAME ? 0 : syscall_retire(call);
}

static long set_limit(struct syscall *call)
{
    return call->arguments[2] ? syscall_retire(call) : syscall_pass(call);
}

static syscall_maker *const makers[] = {
    [SYS_mmap] = map_memory,
    [SYS_munmap] = unmap_memory,
    [SYS_mremap] = remap_memory,
    [SYS_mprotect] = change_memory,
    [SYS_madvise] = change_memory,
    [SYS_mlock] = syscall_succeed,
    [SYS_munlock] = syscall_succeed,
    [SYS_msync] = syscall_pass,

    [SYS_clock_gettime] = get_time,

    [SYS_exit] = leave,
    [SYS_exit_group] = leave,
    [SYS_kill] = send_signal,
    [SYS_tkill] = send_signal,
    [SYS_tgkill] = send_signal,
    [SYS_rt_sigaction] = set_handler,
    [SYS_rt_sigprocmask] = set_mask,
    [SYS_rt_sigreturn] = syscall_repeat,
    [SYS_sigaltstack] = set_signal_stack,
    [SYS_setitimer] = syscall_repeat,
    [SYS_timer_create] = syscall_repeat,
    [SYS_clone] = threads_start,
    [SYS_clone3] = refuse,
    [SYS_rseq] = syscall_succeed,
    [SYS_set_robust_list] = syscall_succeed,
    [SYS_prctl] = control_process,
    [SYS_prlimit64] = set_limit,
    [SYS_getpid] = get_pid,
    [SYS_getppid] = get_pid,
    [SYS_sched_getaffinity] = get_affinity,
    [SYS_sched_setaffinity] = syscall_succeed,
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
    [SYS_alarm] = syscall_repeat,
    [SYS_fork] = syscall_repeat,
    [SYS_vfork] = syscall_repeat,
#endif
};

static syscall_maker *find_maker(long number)
{
    syscall_maker *make = (size_t)number < COUNT_OF(makers) ? makers[number] : NULL;
    make = make ? make : waits_find(number);
    make = make ? make : socket_calls_find(number);
    return make ? make : file_calls_find(number);
}

// Before any program nothing has to be undone, so calls are made as they are.
static long make_at_start(struct syscall *call, syscall_maker *make)
{
    if (make == syscall_repeat || make == threads_start || make == refuse || make == set_handler ||
        make == set_mask || make == set_signal_stack)
        return syscall_repeat(call);
    long result = syscall_pass(call);
    file_calls_note_denial(call, result);
    return result;
}

long syscalls_make(struct syscall *call)
{
    syscall_maker *make = find_maker(call->number);
    if (run.phase == PHASE_START)
        return make_at_start(call, make);
    threads_note_call();
    return make ? make(call) : syscall_retire(call);
}

void syscalls_reset(void)
{
    signal_mask = 0;
    file_calls_reset();
}
