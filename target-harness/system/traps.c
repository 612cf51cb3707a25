#include "target-harness/system/traps.h"

#include "target-harness/arch.h"
#include "target-harness/emulator.h"
#include "target-harness/modules.h"
#include "target-harness/run.h"

#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

bool traps_find(void)
{
    const struct module *libc = modules_find(gnu_get_libc_version());
    struct span spans[CODE_SPANS];
    bool found = run.has_plugin && libc;
    for (size_t i = 0, count = found ? modules_code(libc, spans) : 0; i < count; i++)
        found &= emulator_ask(TRACER_SEARCH, (uintptr_t)spans[i].start,
                              (uintptr_t)spans[i].start + spans[i].size);
    return found && emulator.tracer->site_count > 0;
}

static void protect(uintptr_t start, uintptr_t end, int protection)
{
    if (!run_protect((void *)start, (void *)end, protection))
        run_fail("cannot change the C library's code under QEMU; use another back end");
}

// QEMU translates anew every page that becomes writable, so pages without a site are spared.
void traps_switch(bool on)
{
    const struct tracer *tracer = emulator.tracer;
    uintptr_t page = (uintptr_t)getpagesize();
    for (uint32_t i = 0; i < tracer->site_count;) {
        uintptr_t start = tracer->sites[i] & -page, end = start + page;
        uint32_t first = i;
        for (; i < tracer->site_count && tracer->sites[i] < end; i++)
            end = (tracer->sites[i] + ARCH_SYSCALL_SIZE + page - 1) & -page;
        protect(start, end, PROT_READ | PROT_WRITE | PROT_EXEC);
        for (; first < i; first++)
            arch_copy((void *)tracer->sites[first], on ? arch_trap_code : arch_syscall_code,
                      ARCH_SYSCALL_SIZE);
        protect(start, end, PROT_READ | PROT_EXEC);
    }
}

bool traps_include(uintptr_t pc)
{
    const struct tracer *tracer = emulator.tracer;
    uint32_t low = 0;
    for (uint32_t high = tracer->site_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (tracer->sites[middle] < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tracer->site_count && tracer->sites[low] == pc;
}
