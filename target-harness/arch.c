// The few routines that C cannot express, and the layout of a signal's context.
#include "target-harness/arch.h"

#include <elf.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define BEGIN(name) ".type " #name ", %function\n" LABEL(name) ".cfi_startproc\n"
#define BEGIN_HOOK(name) ".type " #name ", %function\n.globl " #name "\n" #name ":\n"
#define END ".cfi_endproc\n"

extern const char arch_copy_rest[], arch_copy_end[], arch_signal_return[];

bool arch_avoids_strings;
uint32_t arch_jump_token;
void *arch_real_sigsetjmp;

// An unwinder knows the return from a signal by its very bytes, so it has no frame description.
// clang-format off
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
    BEGIN(arch_syscall)
    "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
    "mov %r8, %r10; mov %r9, %r8; mov 8(%rsp), %r9; syscall; ret\n" END
    BEGIN(arch_clone) "mov %rcx, %r10; mov $56, %eax; syscall; test %rax, %rax; jz 1f; ret\n"
    "1: .cfi_undefined rip; and $-16, %rsp; call *%r9; ud2\n" END
    BEGIN(arch_resume) "mov %rdi, %rsp; jmp arch_signal_return\n" END
    "nop\n" LABEL(arch_signal_return) "movq $15, %rax; syscall; nop\n"
    LABEL(arch_syscall_end)
    BEGIN(arch_copy) "mov %rdx, %rcx; cmpb $0, arch_avoids_strings(%rip); je arch_copy_rest\n"
    "1: cmp $32, %rcx; jb arch_copy_rest\n"
    ".irp at, 0, 8, 16, 24; mov \\at(%rsi), %rax; mov %rax, \\at(%rdi); .endr\n"
    "add $32, %rsi; add $32, %rdi; sub $32, %rcx; jmp 1b\n"
    LABEL(arch_copy_rest) "rep movsb\n" LABEL(arch_copy_end) "mov %rcx, %rax; ret\n" END
    BEGIN(arch_fill) "movzbl %sil, %eax; mov %rdx, %rcx; cmpb $0, arch_avoids_strings(%rip); je 2f\n"
    "movabs $0x0101010101010101, %rdx; imul %rdx, %rax\n"
    "1: cmp $64, %rcx; jb 2f; .irp at, 0, 8, 16, 24, 32, 40, 48, 56; mov %rax, \\at(%rdi); .endr\n"
    "add $64, %rdi; sub $64, %rcx; jmp 1b\n"
    "2: rep stosb; ret\n" END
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
#define NUMBER(context) RESULT(context)
#define FIRST_ARGUMENT(context) (context)->uc_mcontext.gregs[REG_RDI]
const uint8_t arch_syscall_code[] = {0x0f, 0x05}, arch_trap_code[] = {0x0f, 0x0b};
const uint32_t arch_copy_relocation = R_X86_64_COPY;

void arch_write_jump(uintptr_t from, uintptr_t to)
{
    uint64_t jump = (to - from - ARCH_JUMP_SIZE) << 8 | 0xe9;
    arch_copy((void *)from, &jump, ARCH_JUMP_SIZE);
}

void arch_set_counting_base(uintptr_t base)
{
    enum {
        HAS_INSTRUCTION = 2,
        SET_GS = 0x1001
    }; // Bits of AT_HWCAP2, and a request to arch_prctl.
    static unsigned long abilities;
    abilities = abilities ? abilities : getauxval(AT_HWCAP2) | 1;
    if (abilities & HAS_INSTRUCTION)
        __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
    else
        arch_syscall(SYS_arch_prctl, SET_GS, (long)base, 0, 0, 0, 0);
}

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
    // A protection fault has another kind of error code. QEMU gives no trap's number at all.
    return registers[REG_TRAPNO] != 13 && registers[REG_ERR] & 2;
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

uint64_t arch_register(const ucontext_t *context, uint8_t number)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return number < sizeof places ? (uint64_t)context->uc_mcontext.gregs[places[number]] : 0;
}

void arch_compare(ucontext_t *context, uint64_t left, uint64_t right, uint8_t size)
{
    enum {
        CARRY = 1,
        PARITY = 4,
        ZERO = 0x40,
        SIGN = 0x80,
        OVERFLOW = 0x800
    };
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags &= ~(CARRY | PARITY | ZERO | SIGN | OVERFLOW);
    *flags |= __builtin_parity((uint8_t)(left - right)) ? 0 : PARITY;
    // At the top of a word, a number carries and overflows as it does in its own width.
    left <<= 64 - 8 * size;
    right <<= 64 - 8 * size;
    int64_t difference;
    *flags |= __builtin_sub_overflow((int64_t)left, (int64_t)right, &difference) ? OVERFLOW : 0;
    *flags |= (left < right ? CARRY : 0) | (left == right ? ZERO : 0) | (difference < 0 ? SIGN : 0);
}

#elif defined(__aarch64__)
// clang-format off
__asm__(".pushsection .text\n.balign 4\n"
    BEGIN(arch_syscall)
    "mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4; mov x4, x5; mov x5, x6\n"
    "svc 0; ret\n" END
    BEGIN(arch_clone) "mov x8, 220; svc 0; cbz x0, 1f; ret\n"
    "1: .cfi_undefined x30; blr x5; brk 0\n" END
    BEGIN(arch_resume) "sub sp, x0, 128; b arch_signal_return\n" END // A siginfo_t comes first.
    "nop\n" LABEL(arch_signal_return) "mov x8, 139; svc 0; nop\n"
    LABEL(arch_syscall_end)
    BEGIN(arch_copy)
    "1: cmp x2, 16; b.lo arch_copy_rest; ldp x3, x4, [x1]; stp x3, x4, [x0]\n"
    "add x0, x0, 16; add x1, x1, 16; sub x2, x2, 16; b 1b\n" LABEL(arch_copy_rest)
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
#define NUMBER(context) (context)->uc_mcontext.regs[8]
#define FIRST_ARGUMENT(context) RESULT(context)
const uint8_t arch_syscall_code[] = {0x01, 0, 0, 0xd4}, arch_trap_code[] = {0, 0, 0, 0};
const uint32_t arch_copy_relocation = R_AARCH64_COPY;

void arch_write_jump(uintptr_t from, uintptr_t to)
{
    *(uint32_t *)from = 0x14000000 | ((to - from) >> 2 & 0x3ffffff);
    __builtin___clear_cache((char *)from, (char *)from + sizeof(uint32_t));
}

void arch_set_counting_base(uintptr_t base)
{
    (void)base;
}

static uint64_t float_modes;

void arch_save_float(void)
{
    __asm__ volatile("mrs %0, fpcr" : "=r"(float_modes));
}

void arch_restore_float(void)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, xzr" : : "r"(float_modes));
}

static bool is_store(uint32_t word)
{
    bool is_vector = word >> 26 & 1;
    if ((word & 0xffffffe0) == 0xd50b7420) // `dc zva`, which zeroes a cache line.
        return true;
    if ((word & 0x0a000000) != 0x08000000 || (word & 0x3b000000) == 0x18000000)
        return false; // No access, or the load of a literal.
    // Of one general register, bit 23 makes a load that extends the sign.
    return !(word >> 22 & 1) && !((word >> 28 & 3) == 3 && !is_vector && word >> 23 & 1);
}

// The kernel appends records to the context, one of which holds the exception's syndrome. QEMU
// leaves it out, and then the instruction has to tell.
bool arch_is_write(const ucontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    for (; record->magic; record = (const void *)((const char *)record + record->size))
        if (record->magic == ESR_MAGIC)
            return ((const struct esr_context *)record)->esr >> 6 & 1;
    uint32_t word = 0;
    arch_copy(&word, (const void *)context->uc_mcontext.pc, sizeof word);
    return is_store(word);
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

uint64_t arch_register(const ucontext_t *context, uint8_t number)
{
    (void)context, (void)number;
    __builtin_trap();
}

void arch_compare(ucontext_t *context, uint64_t left, uint64_t right, uint8_t size)
{
    (void)context, (void)left, (void)right, (void)size;
    __builtin_trap();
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
    // What a wide step could not copy may still be copied in part.
    PC(context) = (intptr_t)(pc < (uintptr_t)arch_copy_rest ? arch_copy_rest : arch_copy_end);
    return true;
}

void arch_set_pc(ucontext_t *context, uintptr_t pc)
{
    PC(context) = (intptr_t)pc;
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

void arch_set_sp(ucontext_t *context, uintptr_t stack)
{
    SP(context) = (intptr_t)stack;
}

void arch_repeat_syscall(ucontext_t *context, long first_argument)
{
    FIRST_ARGUMENT(context) = first_argument;
    PC(context) -= ARCH_SYSCALL_SIZE;
}

long arch_leave_trap(ucontext_t *context)
{
    PC(context) += ARCH_SYSCALL_SIZE;
    return (long)NUMBER(context);
}

static bool is_syscall(uintptr_t pc)
{
    uint8_t code[ARCH_SYSCALL_SIZE];
    bool is_same = arch_copy(code, (const void *)pc, sizeof code) == 0;
    for (size_t i = 0; is_same && i < sizeof code; i++)
        is_same = code[i] == arch_syscall_code[i];
    return is_same;
}

// A call that will restart is backed up to its instruction.
bool arch_is_waiting(const ucontext_t *context)
{
    uintptr_t pc = arch_pc(context);
    return is_syscall(pc) ||
           (is_syscall(pc - ARCH_SYSCALL_SIZE) && (long)RESULT(context) == -EINTR);
}
