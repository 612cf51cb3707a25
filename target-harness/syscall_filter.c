// Two tables become one BPF program: calls that are allowed whatever their arguments, and rules
// that look at one argument. Any other call fails with an errno, so that the library takes its
// error path and the campaign goes on.
#include "target-harness/syscall_filter.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "the sandbox knows the system calls of x86-64 and AArch64 only"
#endif

// clang-format off
static const uint16_t always_allowed[] = {
    // Open descriptors.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_fstat,
    SYS_fstatfs, SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_flock, SYS_fadvise64, SYS_getdents64,
    SYS_sendfile, SYS_copy_file_range, SYS_pipe2, SYS_memfd_create, SYS_eventfd2, SYS_ppoll,
    SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    // Paths: these either only look, or are checked by Landlock's first version.
    SYS_newfstatat, SYS_statx, SYS_statfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
    SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask, SYS_mkdirat, SYS_unlinkat, SYS_renameat,
    SYS_renameat2, SYS_linkat, SYS_symlinkat,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_msync, SYS_mincore, SYS_mlock,
    SYS_munlock, SYS_membarrier, SYS_get_mempolicy,
    // The process's own signals, timers and threads.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_restart_syscall, SYS_setitimer, SYS_getitimer,
    SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete,
    SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq,
    SYS_sched_yield, SYS_wait4, SYS_waitid, SYS_exit, SYS_exit_group, SYS_setrlimit,
    // Questions.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getrandom, SYS_getpid,
    SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid,
    SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_getrlimit, SYS_getrusage,
    SYS_getpriority, SYS_getcpu, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_uname, SYS_sysinfo, SYS_capget,
#ifdef __x86_64__
    // Older forms of the above.
    SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_getdents,
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink,
    SYS_rename, SYS_link, SYS_symlink, SYS_alarm, SYS_pause, SYS_time, SYS_getpgrp, SYS_arch_prctl,
#endif
};
// clang-format on

// The first rule for which (argument & mask) == value decides. Only the low 32 bits are compared,
// which are all that the kernel reads of these arguments.
struct rule {
    uint16_t call;
    uint16_t argument;
    uint32_t mask;
    uint32_t value;
    uint32_t failure; // An errno, or 0 to allow.
};

// Stands for the caller's process id as a rule's value.
#define OWN_ID UINT32_MAX
// clang-format off
#define ALLOW_IF(call, argument, value) {(call), (argument), UINT32_MAX, (value), 0}
#define FAIL_IF(call, argument, value, failure) {(call), (argument), UINT32_MAX, (value), (failure)}
#define OTHERWISE(call, failure) {(call), 0, 0, 0, (failure)}
// Landlock checks neither O_TRUNC on a file opened for reading (before version 3), nor the access
// mode 3, which opens a file for neither reading nor writing.
#define OPEN_RULES(call, flags)                                                                    \
    {(call), (flags), O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC, EACCES},                            \
    {(call), (flags), O_ACCMODE, O_ACCMODE, EACCES},                                               \
    OTHERWISE(call, 0)
// clang-format on

enum {
    ADVICE_SOFT_OFFLINE = 101, // The C library does not name it.
    // Linux numbers its calls alike on all architectures from here on. The C library falls back on
    // an older call if one of these fails with ENOSYS, as from clone3 to clone.
    FIRST_RECENT_CALL = 424,
};

static const struct rule rules[] = {
    OPEN_RULES(SYS_openat, 2),
#ifdef __x86_64__
    OPEN_RULES(SYS_open, 1),
#endif
    // Threads, but no processes.
    {SYS_clone, 0, CLONE_THREAD, CLONE_THREAD, 0},

    ALLOW_IF(SYS_kill, 0, OWN_ID),
    ALLOW_IF(SYS_tkill, 0, OWN_ID),
    ALLOW_IF(SYS_tgkill, 0, OWN_ID),
    ALLOW_IF(SYS_rt_sigqueueinfo, 0, OWN_ID),
    ALLOW_IF(SYS_rt_tgsigqueueinfo, 0, OWN_ID),
    ALLOW_IF(SYS_process_vm_readv, 0, OWN_ID),
    ALLOW_IF(SYS_prlimit64, 0, 0),
    ALLOW_IF(SYS_prlimit64, 0, OWN_ID),
    ALLOW_IF(SYS_sched_setaffinity, 0, 0),

    // For root, these two take pages of the machine's memory out of service.
    FAIL_IF(SYS_madvise, 2, MADV_HWPOISON, EPERM),
    FAIL_IF(SYS_madvise, 2, ADVICE_SOFT_OFFLINE, EPERM),
    OTHERWISE(SYS_madvise, 0),
    // One call could fill the memory behind the scratch folder. posix_fallocate falls back.
    OTHERWISE(SYS_fallocate, EOPNOTSUPP),

    ALLOW_IF(SYS_fcntl, 1, F_DUPFD),
    ALLOW_IF(SYS_fcntl, 1, F_DUPFD_CLOEXEC),
    ALLOW_IF(SYS_fcntl, 1, F_GETFD),
    ALLOW_IF(SYS_fcntl, 1, F_SETFD),
    ALLOW_IF(SYS_fcntl, 1, F_GETFL),
    ALLOW_IF(SYS_fcntl, 1, F_GETLK),
    ALLOW_IF(SYS_fcntl, 1, F_SETLK),
    ALLOW_IF(SYS_fcntl, 1, F_SETLKW),
    ALLOW_IF(SYS_fcntl, 1, F_OFD_GETLK),
    ALLOW_IF(SYS_fcntl, 1, F_OFD_SETLK),
    ALLOW_IF(SYS_fcntl, 1, F_OFD_SETLKW),
    // O_ASYNC on a terminal signals its foreground processes, as F_SETOWN would any process.
    {SYS_fcntl, 2, O_ASYNC, O_ASYNC, EPERM},
    ALLOW_IF(SYS_fcntl, 1, F_SETFL),

    ALLOW_IF(SYS_ioctl, 1, TCGETS),
    ALLOW_IF(SYS_ioctl, 1, TIOCGWINSZ),
    ALLOW_IF(SYS_ioctl, 1, FIONREAD),
    ALLOW_IF(SYS_ioctl, 1, FIONBIO),
    ALLOW_IF(SYS_ioctl, 1, FIOCLEX),
    ALLOW_IF(SYS_ioctl, 1, FIONCLEX),
    OTHERWISE(SYS_ioctl, ENOTTY),

    ALLOW_IF(SYS_prctl, 0, PR_SET_SYSCALL_USER_DISPATCH),
    ALLOW_IF(SYS_prctl, 0, PR_SET_PDEATHSIG),
    ALLOW_IF(SYS_prctl, 0, PR_SET_DUMPABLE),
    ALLOW_IF(SYS_prctl, 0, PR_GET_DUMPABLE),
    ALLOW_IF(SYS_prctl, 0, PR_SET_NAME),
    ALLOW_IF(SYS_prctl, 0, PR_GET_NAME),
    ALLOW_IF(SYS_prctl, 0, PR_SET_VMA),
    ALLOW_IF(SYS_prctl, 0, PR_CAPBSET_READ),
};

enum {
    STEPS_PER_RULE = 6,
    OTHER_STEPS = 10,
};

_Static_assert(COUNT_OF(always_allowed) <= UINT8_MAX, "a BPF jump spans at most 255 steps");

struct program {
    struct sock_filter
        steps[COUNT_OF(always_allowed) + STEPS_PER_RULE * COUNT_OF(rules) + OTHER_STEPS];
    uint16_t count;
};

static void emit(struct program *program, uint16_t code, uint32_t operand)
{
    program->steps[program->count++] = (struct sock_filter){.code = code, .k = operand};
}

// The last two arguments are the numbers of steps to skip.
static void emit_test(struct program *program, uint16_t test, uint32_t operand, uint8_t if_true,
                      uint8_t if_false)
{
    program->steps[program->count++] = (struct sock_filter){
        .code = BPF_JMP | test | BPF_K, .jt = if_true, .jf = if_false, .k = operand};
}

static void emit_load(struct program *program, size_t offset)
{
    emit(program, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static void emit_verdict(struct program *program, uint32_t failure)
{
    emit(program, BPF_RET | BPF_K, failure ? SECCOMP_RET_ERRNO | failure : SECCOMP_RET_ALLOW);
}

// The kernel caches the verdict for these calls, so the length of the list costs nothing later.
static void emit_always_allowed(struct program *program)
{
    for (size_t i = 0; i < COUNT_OF(always_allowed); i++) {
        uint8_t left = (uint8_t)(COUNT_OF(always_allowed) - 1 - i);
        emit_test(program, BPF_JEQ, always_allowed[i], left, left == 0);
    }
    emit_verdict(program, 0);
}

// Starts and ends with the call's number loaded.
static void emit_rule(struct program *program, const struct rule *rule, pid_t own_id)
{
    emit_test(program, BPF_JEQ, rule->call, 0, STEPS_PER_RULE - 1);
    emit_load(program, offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
    emit(program, BPF_ALU | BPF_AND | BPF_K, rule->mask);
    emit_test(program, BPF_JEQ, rule->value == OWN_ID ? (uint32_t)own_id : rule->value, 0, 1);
    emit_verdict(program, rule->failure);
    emit_load(program, offsetof(struct seccomp_data, nr));
}

bool syscall_filter_install(void)
{
    struct program program = {0};
    emit_load(&program, offsetof(struct seccomp_data, arch));
    emit_test(&program, BPF_JEQ, ARCHITECTURE, 1, 0);
    emit_verdict(&program, ENOSYS);
    emit_load(&program, offsetof(struct seccomp_data, nr));
    emit_always_allowed(&program);
    pid_t own_id = getpid();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        emit_rule(&program, &rules[i], own_id);
    emit_test(&program, BPF_JGE, FIRST_RECENT_CALL, 0, 1);
    emit_verdict(&program, ENOSYS);
    emit_verdict(&program, EPERM);

    // Without SPEC_ALLOW, older kernels switch on costly defences against speculation.
    struct sock_fprog filter = {.len = program.count, .filter = program.steps};
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
           0;
}
