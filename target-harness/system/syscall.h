// One system call of the library's, and the plain things to do with it. This happens in a signal
// handler, on arguments that may be bad.
#ifndef HARNESS_SYSTEM_SYSCALL_H
#define HARNESS_SYSTEM_SYSCALL_H

#include "target-harness/arch.h"
#include "target-harness/run.h"

#include <errno.h>

struct syscall {
    long number;
    long arguments[6];
    ucontext_t *context; // Just after its instruction.
    bool must_repeat; // Only the library itself can make the call. Its first argument may change.
};

// Makes or imitates a call, and gives its result as the kernel would.
typedef long syscall_maker(struct syscall *call);

static inline long syscall_pass(struct syscall *call)
{
    const long *a = call->arguments;
    return arch_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

// For a call that we cannot undo.
static inline long syscall_retire(struct syscall *call)
{
    long result = syscall_pass(call);
    run.retire |= result >= 0;
    return result;
}

static inline long syscall_repeat(struct syscall *call)
{
    call->must_repeat = true;
    return 0;
}

static inline long syscall_succeed(struct syscall *call)
{
    (void)call;
    return 0;
}

static inline bool syscall_fetch(void *to, long address, size_t size)
{
    return arch_copy(to, (const void *)address, size) == 0;
}

static inline long syscall_store(long address, const void *from, size_t size)
{
    return arch_copy((void *)address, from, size) == 0 ? 0 : -EFAULT;
}

#endif
