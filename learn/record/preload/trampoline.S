// Every entry jumps here with its number in r11. The call is made again from this frame, with a copy
// of its stack arguments, so that exceptions and backtraces pass through as usual.
#include "protocol/tap.h"

#define AT(offset) ((offset) - TAP_FRAME_SIZE)(%rbp)

    .macro keep move, register, offset, is_saving
    .if \is_saving
    \move \register, AT(\offset)
    .else
    \move AT(\offset), \register
    .endif
    .endm

    .macro arguments is_saving
    keep movq, %rdi, TAP_WORDS, \is_saving
    keep movq, %rsi, TAP_WORDS+8, \is_saving
    keep movq, %rdx, TAP_WORDS+16, \is_saving
    keep movq, %rcx, TAP_WORDS+24, \is_saving
    keep movq, %r8, TAP_WORDS+32, \is_saving
    keep movq, %r9, TAP_WORDS+40, \is_saving
    keep movq, %rax, TAP_VECTOR_COUNT, \is_saving
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    keep movups, %xmm\n, TAP_VECTORS+16*\n, \is_saving
    .endr
    .endm

    .macro results is_saving
    keep movq, %rax, TAP_RESULT_WORDS, \is_saving
    keep movq, %rdx, TAP_RESULT_WORDS+8, \is_saving
    keep movups, %xmm0, TAP_RESULT_VECTORS, \is_saving
    keep movups, %xmm1, TAP_RESULT_VECTORS+16, \is_saving
    .endm

    .text
    .globl recorder_trampoline
    .hidden recorder_trampoline
    .type recorder_trampoline, @function
recorder_trampoline:
    .cfi_startproc
    .cfi_personality 0x1b, recorder_personality // As a 32-bit offset.
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    subq $TAP_FRAME_SIZE, %rsp
    arguments 1
    movq %r11, AT(TAP_ENTRY)
    leaq 16(%rbp), %rax
    movq %rax, AT(TAP_STACK)
    movq %rsp, %rdi
    call recorder_enter
    testb %al, %al
    jz .Lpass

    movq AT(TAP_STACK_SIZE), %rcx
    subq %rcx, %rsp
    andq $-64, %rsp
    leaq 16(%rbp), %rsi
    movq %rsp, %rdi
    rep movsb
    arguments 0
    call *AT(TAP_TARGET)
    .globl recorder_return
    .hidden recorder_return
recorder_return:
    results 1
    leaq AT(0), %rdi
    call recorder_leave
    results 0
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    ret

.Lpass:
    .cfi_restore_state
    arguments 0
    movq AT(TAP_TARGET), %r11
    leave
    .cfi_def_cfa %rsp, 8
    jmp *%r11
    .cfi_endproc
    .size recorder_trampoline, . - recorder_trampoline

    .section .note.GNU-stack, "", @progbits
