#include "target-harness/heap/arch_step.h"

#include "target-harness/run.h"

#include <sys/mman.h>

#if defined(__x86_64__)

enum {
    TRAP_FLAG = 0x100,
};

void arch_step_begin(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

void arch_step_end(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

#else

// A process cannot step itself, so a copy of the instruction runs, with a breakpoint after it.
#define BREAKPOINT 0xd4200000

enum {
    COPIES = 512, // They are taken in turn, since several threads may be in a step.
};

static uint32_t (*copies)[2];
static unsigned taken;
static __thread uintptr_t original, copied;

void arch_step_begin(ucontext_t *context)
{
    if (!copies)
        copies = run_reserve(0, COPIES * sizeof *copies, PROT_READ | PROT_WRITE | PROT_EXEC);
    uint32_t *copy = copies[__atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED) % COPIES];
    original = context->uc_mcontext.pc;
    copy[0] = *(const uint32_t *)original;
    copy[1] = BREAKPOINT;
    __builtin___clear_cache((char *)copy, (char *)(copy + 2));
    context->uc_mcontext.pc = copied = (uintptr_t)copy;
}

void arch_step_end(ucontext_t *context)
{
    context->uc_mcontext.pc += original - copied;
}

#endif
