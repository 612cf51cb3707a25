// What lies under every part of the harness. Nothing here allocates.
#include "target-harness/run.h"

#include "protocol/tracer.h"
#include "target-harness/arch.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
};

struct run run;

void run_end(enum outcome outcome)
{
    // Of threads that end a program together, the first decides, and the others wait for the exit.
    static uint64_t ended;
    static pthread_t ender;
    if (__atomic_exchange_n(&ended, run.serial, __ATOMIC_SEQ_CST) == run.serial)
        while (!__libc_single_threaded && !pthread_equal(ender, pthread_self()))
            arch_syscall(SYS_ppoll, 0, 0, 0, 0, 0, 0);
    ender = pthread_self();
    run.conclude(outcome);
    __builtin_unreachable();
}

struct shared_event *run_event(enum event_kind kind, uint32_t subject)
{
    if (!run.observe)
        return NULL;
    uint32_t count = run.record->event_count;
    if (count >= SHARED_EVENTS)
        return NULL;
    run.record->events[count] = (struct shared_event){
        .kind = kind, .call = run.statement, .subject = subject, .other = NO_STATEMENT};
    run.record->event_count = count + 1;
    return &run.record->events[count];
}

void run_exit(int status)
{
    if (run.has_plugin)
        arch_syscall(TRACER_SYSCALL, TRACER_EXIT, status, 0, 0, 0, 0);
    for (;;)
        arch_syscall(SYS_exit_group, status, 0, 0, 0, 0, 0);
}

void run_fail(const char *format, ...)
{
    char text[1024] = "harness: ";
    size_t size = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + size, sizeof text - size, format, args);
    va_end(args);
    size = strlen(text);
    text[size++] = '\n';
    arch_syscall(SYS_write, 2, (long)text, (long)size, 0, 0, 0);
    run_exit(2);
}

int64_t run_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    arch_syscall(SYS_clock_gettime, clock, (long)&now, 0, 0, 0, 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void *run_reserve(uintptr_t place, size_t size, int protection)
{
    long start = arch_syscall(SYS_mmap, (long)place, (long)size, protection, RESERVED, -1, 0);
    if (start < 0)
        run_fail("cannot reserve %zu MiB of address space; lift `ulimit -v` or afl-fuzz's -m",
                 size >> 20);
    return (void *)start;
}

void run_release(void *start, size_t size)
{
    if (arch_syscall(SYS_mmap, (long)start, (long)size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) < 0)
        run.retire = true;
}

bool run_protect(const void *start, const void *end, int protection)
{
    long size = (const char *)end - (const char *)start;
    return arch_syscall(SYS_mprotect, (long)start, size, protection, 0, 0, 0) == 0;
}

void *run_real(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        run_fail("the C library has no %s; the harness needs glibc, linked dynamically", name);
    return function;
}
