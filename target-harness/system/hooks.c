// Outside a program each hook does what the C library would. A library may report an error by
// jumping to a buffer that its caller was to set, or by aborting for want of one; neither is a
// fault, since a program cannot call setjmp.
#include "target-harness/system/hooks.h"

#include "target-harness/arch.h"
#include "target-harness/fault.h"
#include "target-harness/interpreter/interpret.h"
#include "target-harness/system/signals.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_TOKEN UINT32_C(0x6a3c0000)

WEAK_HOOK void __asan_handle_no_return(void);
WEAK_HOOK const void *__cxa_current_exception_type(void);
HOOK _Noreturn void __assert_fail(const char *test, const char *file, unsigned line,
                                  const char *function);

static struct {
    void (*exit)(int);
    void (*abort)(void);
    __typeof__(__assert_fail) *__assert_fail;
    void (*siglongjmp)(jmp_buf, int);
    void *(*dlopen)(const char *, int);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
} real;

static pid_t first_process; // A constructor may fork a child, which is free to exit.

void hooks_start(void)
{
    arch_real_sigsetjmp = run_real("__sigsetjmp");
    FIND_REAL(exit), FIND_REAL(abort), FIND_REAL(__assert_fail), FIND_REAL(siglongjmp),
        FIND_REAL(dlopen), FIND_REAL(mmap);
}

void hooks_note_process(void)
{
    first_process = getpid();
}

static void end_by_exit(void)
{
    if (run_is_active() && run.failure == FAILURE_ALLOCATION)
        fault_raise(FAULT_ABORT, NULL, "it called exit");
    if (run_is_active())
        run_end(OUTCOME_EXIT);
    // Only callfuzz is told: for AFL++'s tools, the runtime prints the map's size and exits.
    if (run.phase == PHASE_START && getpid() == first_process && getenv(SHARED_VARIABLE)) {
        fflush(stderr);
        run_fail("exit was called before any program ran, in a constructor or in callfuzz_init; "
                 "give the library what it needs to start");
    }
}

// err() and its like call the C library's own exit, which runs this before any destructor.
void hooks_catch_exit(void)
{
    if (atexit(end_by_exit) != 0)
        run_fail("out of memory");
}

HOOK void exit(int status)
{
    if (run_is_active())
        interpret_exit(__builtin_frame_address(0));
    end_by_exit();
    real.exit(status);
    __builtin_unreachable();
}

HOOK void _exit(int status)
{
    end_by_exit();
    run_exit(status);
}

HOOK void _Exit(int status) SAME_AS(_exit);
HOOK void quick_exit(int status) SAME_AS(_exit);

HOOK void abort(void)
{
    if (run.is_bare)
        real.abort();
    if (!run_is_active())
        signals_die(SIGABRT);
    if (run.handler_returned || (run.function && run.function->cf_reports_by_jump))
        run_end(OUTCOME_ESCAPE);
    bool has_exception = __cxa_current_exception_type && __cxa_current_exception_type();
    fault_raise(FAULT_ABORT, NULL, has_exception ? TERMINATE_MESSAGE : NULL);
}

void __assert_fail(const char *test, const char *file, unsigned line, const char *function)
{
    char message[sizeof run.fault.message];
    if (run.is_bare)
        real.__assert_fail(test, file, line, function);
    snprintf(message, sizeof message, "assertion `%s` failed in %s, %s:%u", test,
             function ? function : "a function", file, line);
    if (!run_is_active())
        run_fail("before any program ran, %s", message);
    fault_raise(FAULT_ABORT, NULL, message);
}

// The token is in the buffer itself, because libraries copy buffers about.
void hooks_begin_call(void)
{
    static uint64_t serial;
    arch_jump_token = serial == run.serial ? arch_jump_token + 1 : FIRST_TOKEN;
    serial = run.serial;
    run.handled = NULL;
}

void hooks_drop_frames(void)
{
    if (__asan_handle_no_return)
        __asan_handle_no_return();
}

HOOK void siglongjmp(sigjmp_buf buffer, int value)
{
    const char *padding = (const char *)&buffer->__mask_was_saved + sizeof(int);
    if (run.phase == PHASE_CALL && pthread_equal(pthread_self(), run.thread) &&
        *(const uint32_t *)padding != arch_jump_token)
        run_end(OUTCOME_ESCAPE);
    run.handled = NULL;
    hooks_drop_frames();
    real.siglongjmp(buffer, value);
    __builtin_unreachable();
}

HOOK void longjmp(jmp_buf buffer, int value) SAME_AS(siglongjmp);
HOOK void _longjmp(jmp_buf buffer, int value) SAME_AS(siglongjmp);
HOOK __attribute__((nothrow, noreturn)) void __longjmp_chk(jmp_buf buffer, int value)
    SAME_AS(siglongjmp);

// Even opening what is loaded already changes the loader's records. This must end in a tail call,
// since the loader searches the paths of whoever called it.
HOOK void *dlopen(const char *path, int flags)
{
    run.retire |= run_is_active();
    return real.dlopen(path, flags);
}

HOOK void *mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (protection & PROT_WRITE || flags & MAP_ANONYMOUS) {
        run.hides_pointers = true;
        // No snapshot has what the library maps for itself as it starts.
        if (run.phase == PHASE_START && flags & MAP_PRIVATE)
            run.has_mapped = run.cannot_reset = true;
    }
    return real.mmap(place, size, protection, flags, fd, offset);
}

HOOK void *mmap64(void *place, size_t size, int protection, int flags, int fd, off64_t offset)
    SAME_AS(mmap);
