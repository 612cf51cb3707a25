// Notes what kind of fault ended a test, and where.
#include "drivers/runtime/runtime.h"
#include "protocol/shared.h"
#include "sandbox/handlers.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *__asan_get_report_description(void) __attribute__((weak));
void *__asan_get_report_address(void) __attribute__((weak));
int __asan_get_report_access_type(void) __attribute__((weak));
HOOK void __asan_on_error(void);

enum {
    NULL_PAGE = 4096,
    STACK_REACH = 64 << 20, // Below its start, an access is taken for the stack's end.
    DEEPEST = 96,
    WRITE_BIT = 2, // Of x86's page fault code.
};

static uintptr_t stack_start; // 0 unless faults are watched.

static _Noreturn void note_fault(struct shared_fault *fault, const void *pc)
{
    static void *returns[DEEPEST];
    static struct shared_frame frames[DEEPEST];
    int count = backtrace(returns, DEEPEST), first = 0;
    while (first < count && returns[first] != pc)
        first++;
    first = first < count ? first : 2; // Past the two functions of this file.
    notes_add(NOTE_FAULT, 0, fault, sizeof *fault);
    size_t kept = 0;
    for (int i = first; i < count; i++) {
        Dl_info symbol;
        struct link_map *module = NULL;
        if (!dladdr1(returns[i], &symbol, (void **)&module, RTLD_DL_LINKMAP))
            continue;
        const char *slash = strrchr(module->l_name, '/');
        frames[kept].offset = (uintptr_t)returns[i] - module->l_addr - (returns[i] != pc);
        snprintf(frames[kept++].module, sizeof frames->module, "%s", slash ? slash + 1 : "harness");
    }
    notes_add(NOTE_FRAMES, 0, frames, kept * sizeof *frames);
    _exit(1);
}

static enum fault_kind kind_of_signal(int number, uintptr_t address, bool lacks_memory)
{
    switch (number) {
    case SIGALRM:
        return FAULT_TIMEOUT;
    case SIGABRT:
        return lacks_memory ? FAULT_MEMORY : FAULT_ABORT;
    case SIGFPE:
        return FAULT_DIVIDE;
    case SIGILL:
    case SIGTRAP:
        return FAULT_TRAP;
    default:
        if (address < NULL_PAGE)
            return lacks_memory ? FAULT_MEMORY : FAULT_NULL;
        return stack_start - address < STACK_REACH ? FAULT_STACK : FAULT_SEGV;
    }
}

static void on_signal(int number, siginfo_t *signal, void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    // An address that is not canonical is reported as 0.
    uintptr_t address = signal->si_code == SI_KERNEL ? INTPTR_MAX : (uintptr_t)signal->si_addr;
    struct shared_fault fault = {.kind = kind_of_signal(number, address, errno == ENOMEM),
                                 .signal = (uint32_t)number,
                                 .address = address,
                                 .object = NO_STATEMENT};
#ifdef __x86_64__
    fault.is_write = (machine->gregs[REG_ERR] & WRITE_BIT) != 0;
    note_fault(&fault, (const void *)machine->gregs[REG_RIP]);
#else
    note_fault(&fault, (const void *)machine->pc);
#endif
}

void __asan_on_error(void)
{
    if (!stack_start)
        return;
    struct shared_fault fault = {.kind = fault_kind_from_asan(__asan_get_report_description()),
                                 .address = (uintptr_t)__asan_get_report_address(),
                                 .is_write = (uint32_t)__asan_get_report_access_type(),
                                 .object = NO_STATEMENT};
    snprintf(fault.message, sizeof fault.message, "%s", __asan_get_report_description());
    note_fault(&fault, NULL);
}

void faults_watch(void)
{
    static char spare_stack[256 << 10];
    void *first = NULL;
    backtrace(&first, 1); // It loads the unwinder, which a broken heap would not allow.
    stack_start = (uintptr_t)__builtin_frame_address(0);
    handlers_set_stack(spare_stack, sizeof spare_stack);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int signal = 1; signal < NSIG; signal++)
        if (handlers_is_fault(signal) || signal == SIGALRM)
            handlers_install(signal, &action, NULL);
}
