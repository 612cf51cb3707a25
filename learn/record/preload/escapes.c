// Notices the ways out of a call other than its return, so that later calls are not taken for parts
// of it. The names are given to the assembler, since the headers may redirect them.
#include "base/hook.h"
#include "learn/record/preload/recorder.h"

#include <dlfcn.h>
#include <unwind.h>

enum {
    STACK_SLOT = 6, // Of a jmp_buf.
    ROTATION = 17,
};

typedef void jump_function(const uint64_t *buffer, int value);
typedef int swap_function(void *from, const void *to);

// glibc scrambles the stack pointer with a word of the thread's.
static uint64_t stack_of(const uint64_t *buffer)
{
    uint64_t guard = 0, word = buffer[STACK_SLOT];
    __asm__("movq %%fs:0x30, %0" : "=r"(guard));
    return (word >> ROTATION | word << (64 - ROTATION)) ^ guard;
}

static void jump(const char *name, const uint64_t *buffer, int value)
{
    if (stack_of(buffer) > (uintptr_t)recorder_outer())
        recorder_set_outer(NULL);
    ((jump_function *)dlsym(RTLD_NEXT, name))(buffer, value);
}

#define JUMP(name)                                                                                 \
    HOOK jump_function recorder_##name __asm__(#name);                                             \
    void recorder_##name(const uint64_t *buffer, int value)                                        \
    {                                                                                              \
        jump(#name, buffer, value);                                                                \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)

HOOK swap_function recorder_swapcontext __asm__("swapcontext");

int recorder_swapcontext(void *from, const void *to)
{
    const struct tap_frame *outer = recorder_outer();
    recorder_set_outer(NULL);
    int result = ((swap_function *)dlsym(RTLD_NEXT, "swapcontext"))(from, to);
    recorder_set_outer(outer);
    return result;
}

int recorder_personality(int version, int actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        recorder_set_outer(NULL);
    return _URC_CONTINUE_UNWIND;
}
