// Two tables become one BPF program: calls that are allowed whatever their arguments, and rules
// that look at one argument. Any other call fails with an errno, so that the library takes its
// error path and the campaign goes on.
#include "sandbox/syscall_filter.h"

#include "base/memory.h"
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "the sandbox knows the system calls of x86-64 and AArch64 only"
#endif

#ifndef PR_SET_VMA // It came with Linux 5.17.
#define PR_SET_VMA 0x53564d41
#endif

// clang-format off
static const uint16_t always_allowed[] = {
    // Open descriptors.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_fstat,
    SYS_fstatfs, SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_flock, SYS_fadvise64, SYS_getdents64,
    SYS_sendfile, SYS_copy_file_range, SYS_pipe2, SYS_memfd_create, SYS_eventfd2, SYS_ppoll,
    SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_recvfrom,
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
    PRETENDED = SECCOMP_RET_DATA + 1, // As a failure: the call does nothing, and gives 0.
    UNLESS = PRETENDED << 1,   // Added to a failure: the rule decides where the value differs.
    ADVICE_SOFT_OFFLINE = 101, // The C library does not name it.
    // Linux numbers its calls alike on all architectures from here on. The C library falls back on
    // an older call if one of these fails with ENOSYS, as from clone3 to clone.
    FIRST_RECENT_CALL = 424,
    FIRST_ALIAS = 1 << 30, // From here on, the x32 interface has second numbers for the same calls.
};

// What a server may do besides. Its workers inherit the filter, and their ids are not known yet.
static const struct rule server_rules[] = {
    OTHERWISE(SYS_clone, 0),
    OTHERWISE(SYS_shmat, 0),
    OTHERWISE(SYS_shmdt, 0),
    ALLOW_IF(SYS_shmctl, 1, IPC_STAT),
    ALLOW_IF(SYS_kill, 1, SIGCONT),
    OTHERWISE(SYS_tgkill, 0),
    OTHERWISE(SYS_process_vm_readv, 0),
    OTHERWISE(SYS_landlock_create_ruleset, 0),
    OTHERWISE(SYS_landlock_add_rule, 0),
    OTHERWISE(SYS_landlock_restrict_self, 0),
    OTHERWISE(SYS_seccomp, 0),
    ALLOW_IF(SYS_prctl, 0, PR_SET_NO_NEW_PRIVS),
};

static const struct rule rules[] = {
    OPEN_RULES(SYS_openat, 2),
#ifdef __x86_64__
    OPEN_RULES(SYS_open, 1),
#endif
    // A connected pair of local streams leads nowhere else. Sending to no address is the same as
    // writing. `sendmsg` stays denied, as its address and its descriptors are out of sight.
    {SYS_socketpair, 0, UINT32_MAX, AF_UNIX, EPERM | UNLESS},
    {SYS_socketpair, 1, ~(uint32_t)(SOCK_NONBLOCK | SOCK_CLOEXEC), SOCK_STREAM, 0},
    ALLOW_IF(SYS_sendto, 5, 0),
    OTHERWISE(SYS_setsockopt, PRETENDED),
    // Any other socket may be the user's, as standard output can be.
    {SYS_shutdown, 0, ~(uint32_t)(SANDBOX_PEERS - 1), SANDBOX_FIRST_PEER, 0},
    OTHERWISE(SYS_shutdown, PRETENDED),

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
    OTHERWISE(SYS_sched_setaffinity, PRETENDED), // Else a pinned thread could not be started.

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

// These two are for a filter that allows all else. A ring could make sockets and files too.
static const struct rule network_rules[] = {
    FAIL_IF(SYS_socket, 0, AF_UNIX, EPERM | UNLESS),
    OTHERWISE(SYS_io_uring_setup, ENOSYS),
};

// clang-format off
static const struct rule change_rules[] = {
    {SYS_openat, 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY, EACCES | UNLESS},
    OTHERWISE(SYS_openat2, ENOSYS), OTHERWISE(SYS_truncate, EACCES), OTHERWISE(SYS_mkdirat, EACCES),
    OTHERWISE(SYS_unlinkat, EACCES), OTHERWISE(SYS_renameat, EACCES), OTHERWISE(SYS_renameat2, EACCES),
    OTHERWISE(SYS_linkat, EACCES), OTHERWISE(SYS_symlinkat, EACCES), OTHERWISE(SYS_mknodat, EACCES),
#ifdef __x86_64__
    {SYS_open, 1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY, EACCES | UNLESS},
    OTHERWISE(SYS_creat, EACCES), OTHERWISE(SYS_mkdir, EACCES), OTHERWISE(SYS_rmdir, EACCES),
    OTHERWISE(SYS_unlink, EACCES), OTHERWISE(SYS_rename, EACCES), OTHERWISE(SYS_link, EACCES),
    OTHERWISE(SYS_symlink, EACCES), OTHERWISE(SYS_mknod, EACCES),
#endif
};
// clang-format on

enum {
    CALL_LIMIT = 512, // Above every call in the tables.
    MAX_RULES = COUNT_OF(server_rules) + COUNT_OF(rules),
    MAX_RUNS = 2 * (COUNT_OF(always_allowed) + MAX_RULES) + 2,
    MAX_STEPS = 3 * MAX_RUNS + 4 * MAX_RULES + 4,
};

enum treatment {
    DENIED,
    UNKNOWN,
    ALLOWED,
    RULED,
};

struct program {
    const struct rule *rules[MAX_RULES];
    size_t rule_count;
    uint8_t treatments[CALL_LIMIT];
    // Where each run of calls with one treatment starts. A call with rules is a run of its own.
    uint16_t runs[MAX_RUNS];
    size_t run_count;
    uint32_t own_id;
    struct sock_filter steps[MAX_STEPS];
    uint16_t count;
};

static void find_runs(struct program *program)
{
    uint8_t *treatments = program->treatments;
    for (size_t call = 0; call < CALL_LIMIT; call++)
        treatments[call] = call < FIRST_RECENT_CALL ? DENIED : UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(always_allowed); i++)
        treatments[always_allowed[i]] = ALLOWED;
    for (size_t i = 0; i < program->rule_count; i++)
        treatments[program->rules[i]->call] = RULED;
    for (size_t call = 0; call < CALL_LIMIT; call++)
        if (call == 0 || treatments[call] == RULED || treatments[call] != treatments[call - 1])
            program->runs[program->run_count++] = (uint16_t)call;
}

static void emit(struct program *program, uint16_t code, uint32_t operand)
{
    program->steps[program->count++] = (struct sock_filter){.code = code, .k = operand};
}

// The next step is taken only if the test comes out as `wanted`.
static void emit_test(struct program *program, uint16_t test, uint32_t operand, bool wanted)
{
    program->steps[program->count++] = (struct sock_filter){
        .code = BPF_JMP | test | BPF_K, .jt = !wanted, .jf = wanted, .k = operand};
}

static void emit_load(struct program *program, size_t offset)
{
    emit(program, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static void emit_verdict(struct program *program, uint32_t failure)
{
    emit(program, BPF_RET | BPF_K,
         failure ? SECCOMP_RET_ERRNO | (failure & SECCOMP_RET_DATA) : SECCOMP_RET_ALLOW);
}

static void emit_rule(struct program *program, const struct rule *rule)
{
    emit_load(program, offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
    emit(program, BPF_ALU | BPF_AND | BPF_K, rule->mask);
    emit_test(program, BPF_JEQ, rule->value == OWN_ID ? program->own_id : rule->value,
              !(rule->failure & UNLESS));
    emit_verdict(program, rule->failure);
}

static void emit_run(struct program *program, uint16_t first_call)
{
    static const uint32_t failures[] = {
        [DENIED] = EPERM, [UNKNOWN] = ENOSYS, [ALLOWED] = 0, [RULED] = EPERM};
    for (size_t i = 0; i < program->rule_count; i++)
        if (program->rules[i]->call == first_call)
            emit_rule(program, program->rules[i]);
    emit_verdict(program, failures[program->treatments[first_call]]);
}

// A binary search, because the kernel tries a new filter on every call number to fill its cache.
// With a plain list that takes several times as long as the fork before it.
static void emit_search(struct program *program, size_t first, size_t end)
{
    if (end - first <= 1) {
        emit_run(program, program->runs[first]);
        return;
    }
    size_t middle = (first + end) / 2;
    emit_test(program, BPF_JGE, program->runs[middle], true);
    uint16_t jump = program->count;
    emit(program, BPF_JMP | BPF_JA, 0);
    emit_search(program, first, middle);
    program->steps[jump].k = program->count - jump - 1;
    emit_search(program, middle, end);
}

// Leaves the number of the call loaded.
static void emit_start(struct program *program)
{
    emit_load(program, offsetof(struct seccomp_data, arch));
    emit_test(program, BPF_JEQ, ARCHITECTURE, false);
    emit_verdict(program, ENOSYS);
    emit_load(program, offsetof(struct seccomp_data, nr));
}

static bool install(struct program *program)
{
    struct sock_fprog filter = {.len = program->count, .filter = program->steps};
    // Without the first, older kernels switch on costly defences against speculation. The second
    // takes in the threads that constructors have started.
    unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW | SECCOMP_FILTER_FLAG_TSYNC;
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0;
}

bool syscall_filter_install(bool is_server)
{
    struct program program = {.own_id = (uint32_t)getpid()};
    for (size_t i = 0; is_server && i < COUNT_OF(server_rules); i++)
        program.rules[program.rule_count++] = &server_rules[i];
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        program.rules[program.rule_count++] = &rules[i];
    find_runs(&program);
    emit_start(&program);
    emit_search(&program, 0, program.run_count);
    return install(&program);
}

static void emit_rules(struct program *program, const struct rule *list, size_t count)
{
    for (const struct rule *rule = list; rule < list + count; rule++) {
        emit_load(program, offsetof(struct seccomp_data, nr));
        emit_test(program, BPF_JEQ, rule->call, false);
        uint16_t jump = program->count;
        emit(program, BPF_JMP | BPF_JA, 0);
        emit_rule(program, rule);
        program->steps[jump].k = program->count - jump - 1;
    }
}

bool syscall_filter_deny(bool changes)
{
    struct program program = {0};
    emit_start(&program);
    emit_test(&program, BPF_JGE, FIRST_ALIAS, true);
    emit_verdict(&program, ENOSYS);
    emit_rules(&program, network_rules, COUNT_OF(network_rules));
    emit_rules(&program, change_rules, changes ? COUNT_OF(change_rules) : 0);
    emit_verdict(&program, 0);
    return install(&program);
}
