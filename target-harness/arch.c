// The few routines that C cannot express, and the layout of a signal's context.
#include "target-harness/arch.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>

#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define BEGIN(name) ".type " #name ", %function\n" LABEL(name) ".cfi_startproc\n"
#define BEGIN_HOOK(name) ".type " #name ", %function\n.globl " #name "\n" #name ":\n"
#define END ".cfi_endproc\n"

extern const char arch_copy_end[], arch_signal_return[];

uint32_t arch_jump_token;
void *arch_real_sigsetjmp;

// An unwinder knows the return from a signal by its very bytes, so it has no frame description.
// clang-format off
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
    BEGIN(arch_syscall)
    "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
    "mov %r8, %r10; mov %r9, %r8; mov 8(%rsp), %r9; syscall; ret\n" END
    "nop\n" LABEL(arch_signal_return) "movq $15, %rax; syscall; nop\n"
    LABEL(arch_syscall_end)
    BEGIN(arch_copy) "mov %rdx, %rcx; rep movsb\n" LABEL(arch_copy_end) "mov %rcx, %rax; ret\n" END
    BEGIN(arch_fill) "mov %esi, %eax; mov %rdx, %rcx; rep stosb; ret\n" END
    BEGIN(arch_restart) ".cfi_undefined rip\n"
    "and $-16, %rdi; mov %rdi, %rsp; xor %ebp, %ebp; call *%rsi; ud2\n" END
    BEGIN_HOOK(setjmp) "mov $1, %esi; jmp 1f\n"
    BEGIN_HOOK(_setjmp) "xor %esi, %esi\n"
    BEGIN_HOOK(__sigsetjmp)
    "1: mov arch_jump_token(%rip), %eax; mov %eax, 68(%rdi); jmp *arch_real_sigsetjmp(%rip)\n"
    ".popsection\n");
// clang-format on

#define PC(context) (context)->uc_mcontext.gregs[REG_RIP]
#define SP(context) (context)->uc_mcontext.gregs[REG_RSP]
#define RESULT(context) (context)->uc_mcontext.gregs[REG_RAX]
enum {
    SYSCALL_SIZE = 2,
};
const uint32_t arch_copy_relocation = R_X86_64_COPY;

static uint32_t sse_modes;
static uint16_t x87_modes;

void arch_save_float(void)
{
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse_modes), "=m"(x87_modes));
}

void arch_restore_float(void)
{
    __asm__ volatile("fninit; ldmxcsr %0; fldcw %1" : : "m"(sse_modes), "m"(x87_modes));
}

bool arch_is_write(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_TRAPNO] == 14 && registers[REG_ERR] & 2;
}

// The instruction leaves its return address in rcx, and a call that will restart is backed up.
bool arch_is_waiting(const ucontext_t *context)
{
    greg_t after = context->uc_mcontext.gregs[REG_RCX];
    return after == PC(context) + SYSCALL_SIZE ||
           (after == PC(context) && RESULT(context) == -EINTR);
}

void arch_undo_call(ucontext_t *context)
{
    greg_t after;
    if (arch_copy(&after, (const void *)SP(context), sizeof after) != 0)
        return;
    PC(context) = after - 1;
    SP(context) += sizeof after;
}

void arch_get_arguments(const ucontext_t *context, long arguments[6])
{
    static const int order[6] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (int i = 0; i < 6; i++)
        arguments[i] = context->uc_mcontext.gregs[order[i]];
}

#elif defined(__aarch64__)
// clang-format off
__asm__(".pushsection .text\n.balign 4\n"
    BEGIN(arch_syscall)
    "mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4; mov x4, x5; mov x5, x6\n"
    "svc 0; ret\n" END
    "nop\n" LABEL(arch_signal_return) "mov x8, 139; svc 0; nop\n"
    LABEL(arch_syscall_end)
    BEGIN(arch_copy)
    "1: cmp x2, 8; b.lo 2f; ldr x3, [x1], 8; str x3, [x0], 8; sub x2, x2, 8; b 1b\n"
    "2: cbz x2, 3f; ldrb w3, [x1], 1; strb w3, [x0], 1; sub x2, x2, 1; b 2b\n"
    "3:\n" LABEL(arch_copy_end) "mov x0, x2; ret\n" END
    BEGIN(arch_fill) "dup v0.16b, w1\n"
    "1: cmp x2, 32; b.lo 2f; stp q0, q0, [x0], 32; sub x2, x2, 32; b 1b\n"
    "2: cbz x2, 3f; strb w1, [x0], 1; sub x2, x2, 1; b 2b\n"
    "3: ret\n" END
    BEGIN(arch_restart) ".cfi_undefined x30\n"
    "and sp, x0, -16; mov x29, 0; blr x1; brk 0\n" END
    BEGIN_HOOK(setjmp) "mov w1, 1; b 1f\n"
    BEGIN_HOOK(_setjmp) "mov w1, 0\n"
    BEGIN_HOOK(__sigsetjmp)
    "1: adrp x16, arch_jump_token; ldr w16, [x16, :lo12:arch_jump_token]; str w16, [x0, 180]\n"
    "adrp x16, arch_real_sigsetjmp; ldr x16, [x16, :lo12:arch_real_sigsetjmp]; br x16\n"
    ".popsection\n");
// clang-format on

#define PC(context) (context)->uc_mcontext.pc
#define SP(context) (context)->uc_mcontext.sp
#define RESULT(context) (context)->uc_mcontext.regs[0]
enum {
    SYSCALL_SIZE = 4,
};
const uint32_t arch_copy_relocation = R_AARCH64_COPY;

static uint64_t float_modes;

void arch_save_float(void)
{
    __asm__ volatile("mrs %0, fpcr" : "=r"(float_modes));
}

void arch_restore_float(void)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, xzr" : : "r"(float_modes));
}

// The kernel appends records to the context, one of which holds the exception's syndrome.
bool arch_is_write(const ucontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    for (; record->magic; record = (const void *)((const char *)record + record->size))
        if (record->magic == ESR_MAGIC)
            return ((const struct esr_context *)record)->esr >> 6 & 1;
    return false;
}

bool arch_is_waiting(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001;
    uint32_t code[2] = {0};
    arch_copy(code, (const void *)(PC(context) - SYSCALL_SIZE), sizeof code);
    return code[1] == svc || (code[0] == svc && (long)RESULT(context) == -EINTR);
}

void arch_undo_call(ucontext_t *context)
{
    PC(context) = context->uc_mcontext.regs[30] - 4;
}

void arch_get_arguments(const ucontext_t *context, long arguments[6])
{
    for (int i = 0; i < 6; i++)
        arguments[i] = (long)context->uc_mcontext.regs[i];
}

#else
#error "the harness runs on x86-64 and AArch64 only"
#endif

void arch_handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
    const unsigned long has_restorer = 0x04000000;
    struct {
        void (*handler)(int, siginfo_t *, void *);
        unsigned long flags;
        const void *restorer;
        uint64_t mask;
    } action = {handler, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | has_restorer,
                arch_signal_return, 0};
    arch_syscall(SYS_rt_sigaction, signal, (long)&action, 0, sizeof action.mask, 0, 0);
}

bool arch_stop_copy(ucontext_t *context)
{
    uintptr_t pc = arch_pc(context);
    if (pc < (uintptr_t)arch_copy || pc >= (uintptr_t)arch_copy_end)
        return false;
    PC(context) = (intptr_t)arch_copy_end;
    return true;
}

uintptr_t arch_pc(const ucontext_t *context)
{
    return PC(context);
}

uintptr_t arch_sp(const ucontext_t *context)
{
    return SP(context);
}

void arch_set_result(ucontext_t *context, long result)
{
    RESULT(context) = result;
}

void arch_repeat_syscall(ucontext_t *context)
{
    PC(context) -= SYSCALL_SIZE;
}
