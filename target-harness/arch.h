// All that the harness knows of the processor. arch.c has it for x86-64 and for AArch64.
#ifndef HARNESS_ARCH_H
#define HARNESS_ARCH_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

// Makes a system call that the dispatcher does not see. A failure is a negated errno.
long arch_syscall(long number, long a, long b, long c, long d, long e, long f);
// The end of the code whose system calls are not dispatched.
extern const char arch_syscall_end[];

// QEMU 7.2 enters a handler with the stack misaligned.
#ifdef __x86_64__
#define ARCH_HANDLER __attribute__((force_align_arg_pointer))
#define ARCH_SYSCALL_SIZE 2
#else
#define ARCH_HANDLER
#define ARCH_SYSCALL_SIZE 4
#endif

// Installs a handler that runs on the alternate stack, blocks nothing and need not return.
// NULL restores the default action.
void arch_handle(int signal, void (*handler)(int, siginfo_t *, void *));

// No sanitizer checks these two. A copy stops at a bad address and returns how much is left,
// provided that the signal handler calls arch_stop_copy, which is false for any other fault.
size_t arch_copy(void *to, const void *from, size_t size);
void arch_fill(void *to, int byte, size_t size);
bool arch_stop_copy(ucontext_t *context);
// Makes them use loops, since an emulator runs x86's string instructions byte by byte.
extern bool arch_avoids_strings;

// Drops every frame below `stack` and calls `function` there.
_Noreturn void arch_restart(void *stack, void (*function)(void));

// As the system call. The new thread calls `function`, on its stack.
long arch_clone(long flags, long stack, long a, long b, long c, void (*function)(void));
// Which of its arguments says where the kernel clears the thread's id.
#ifdef __x86_64__
#define ARCH_CLONE_CHILD_ID 3
#else
#define ARCH_CLONE_CHILD_ID 4
#endif
// Returns from the signal handler that was given this context, in any thread.
_Noreturn void arch_resume(ucontext_t *context);

// Saves the floating-point modes, and brings them back with no exception raised.
void arch_save_float(void);
void arch_restore_float(void);

// The context in which a signal arrived.
uintptr_t arch_pc(const ucontext_t *context);
uintptr_t arch_sp(const ucontext_t *context);
bool arch_is_write(const ucontext_t *context);
bool arch_is_waiting(const ucontext_t *context); // The signal interrupted a system call.
// After a call to a bad address, makes the context that of the call instruction.
void arch_undo_call(ucontext_t *context);

void arch_set_pc(ucontext_t *context, uintptr_t pc);
// For protocol/compare_sites.h, which only x86-64 has: a register by its number there, and the
// flags that comparing two numbers of `size` bytes leaves.
uint64_t arch_register(const ucontext_t *context, uint8_t number);
void arch_compare(ucontext_t *context, uint64_t left, uint64_t right, uint8_t size);

// The context of a dispatched system call.
void arch_get_arguments(const ucontext_t *context, long arguments[6]);
void arch_set_result(ucontext_t *context, long result);
void arch_set_sp(ucontext_t *context, uintptr_t stack);
void arch_repeat_syscall(ucontext_t *context, long first_argument);
// A system call instruction, and an illegal one of the same size.
extern const uint8_t arch_syscall_code[ARCH_SYSCALL_SIZE], arch_trap_code[ARCH_SYSCALL_SIZE];
// Moves past such a trap, and gives the number of the call that it stands for.
long arch_leave_trap(ucontext_t *context);

// For protocol/native.h, which only x86-64 has: sets the base of gs for this thread.
void arch_set_counting_base(uintptr_t base);
// Writes, over the code at `from`, a jump to somewhere in the same executable.
#define ARCH_JUMP_SIZE 5
void arch_write_jump(uintptr_t from, uintptr_t to);

// setjmp and its kin store the token in the padding that follows a jmp_buf's `__mask_was_saved`,
// then go on to the C library's __sigsetjmp.
extern uint32_t arch_jump_token;
extern void *arch_real_sigsetjmp;

// The type of the relocation that copies a library's variable into the executable.
extern const uint32_t arch_copy_relocation;

#endif
