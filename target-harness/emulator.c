#include "target-harness/emulator.h"

#include "target-harness/arch.h"
#include "target-harness/run.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

struct emulator emulator;

bool emulator_ask(enum tracer_request request, uintptr_t start, uintptr_t end)
{
    emulator.tracer->granted = false;
    arch_syscall(TRACER_SYSCALL, request, (long)start, (long)end, 0, 0, 0);
    return emulator.tracer->granted;
}

// QEMU keeps all of seccomp from its guests, even a question. Versions before 7 do not, but they
// disguise only one of the two names of the process's file.
static bool is_emulated(void)
{
    char claimed[PATH_MAX] = "", real[PATH_MAX] = "";
    return arch_syscall(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0, 0) < 0 ||
           (readlink("/proc/self/exe", claimed, sizeof claimed - 1) > 0 &&
            readlink("/proc/thread-self/exe", real, sizeof real - 1) > 0 &&
            strcmp(claimed, real) != 0);
}

void emulator_start(void)
{
    emulator.tracer = run_reserve(TRACER_PLACE, sizeof *emulator.tracer, PROT_READ | PROT_WRITE);
    if ((uintptr_t)emulator.tracer != TRACER_PLACE)
        run_fail("address %#x is taken; use a library that was built with afl-clang-fast",
                 TRACER_PLACE);
    emulator.tracer->version = TRACER_VERSION;
    emulator.is_present = is_emulated();
    run.has_plugin = emulator.is_present && emulator_ask(TRACER_ATTACH, 0, 0);
    arch_avoids_strings = emulator.is_present;
}

bool emulator_confine(const struct sandbox *sandbox, char *why, size_t size)
{
    const char *cause = NULL;
    if (!run.has_plugin)
        cause = "this QEMU lacks callfuzz's plugin; use the campaign's own " TRACER_LAUNCHER;
    else if (!emulator_ask(TRACER_CONFINE, (uintptr_t)sandbox, 0))
        cause = emulator.tracer->why;
    else if (arch_syscall(SYS_socket, AF_UNIX, SOCK_DGRAM, 0, 0, 0, 0) >= 0)
        cause = "QEMU's plugin left it able to open sockets";
    if (cause)
        snprintf(why, size, "%s", cause);
    return !cause;
}
