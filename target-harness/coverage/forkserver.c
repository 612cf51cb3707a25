// The target's side of AFL++'s protocol, for a harness without AFL++'s runtime. It uses the old
// handshake, which every version accepts.
#include "target-harness/arch.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/emulator.h"
#include "target-harness/run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HAS_OPTIONS UINT32_C(0x80000001)

enum {
    FROM_FUZZER = 198,
    TO_FUZZER = 199,
    HAS_MAP_SIZE = 0x40000000,
    TAKES_SHARED_INPUT = 0x01000000,
    // Without this, `-Q -c 0` aborts in a way that kills the user's whole process group.
    HAS_CMPLOG = 0x02000000,

    COLD_RUNS = 64,
    GRACE_MICROSECONDS = 200000,
    POLL_MICROSECONDS = 250,
};

static const struct shared_input *input;

// `afl-fuzz -Q` refuses a file that has the map's variable spelt out in it.
static const char *segment_id(const char *which)
{
    char name[32];
    snprintf(name, sizeof name, "__AFL_%s_ID", which);
    return getenv(name);
}

static void *attach(const char *which)
{
    const char *id = segment_id(which);
    void *segment = id ? shmat((int)strtol(id, NULL, 10), NULL, 0) : NULL;
    if ((intptr_t)segment == -1)
        run_fail("cannot attach the fuzzer's shared memory: %m");
    return segment;
}

void backend_prepare(void)
{
    static uint8_t unseen[SHARED_MAP_SIZE];
    coverage.map = backend_has_fuzzer() ? attach("SHM") : unseen;
}

bool backend_has_fuzzer(void)
{
    return segment_id("SHM");
}

bool backend_logs_comparisons(void)
{
    return false;
}

static bool tell(uint32_t word)
{
    return write(TO_FUZZER, &word, sizeof word) == sizeof word;
}

static uint32_t hear(void)
{
    uint32_t word;
    if (read(FROM_FUZZER, &word, sizeof word) != sizeof word)
        run_exit(0);
    return word;
}

// False when the tool runs the harness just once.
static bool shake_hands(void)
{
    const struct shared_input *offered = attach("SHM_FUZZ");
    if (!tell(HAS_OPTIONS | HAS_CMPLOG | HAS_MAP_SIZE | (coverage.size - 1) << 1 |
              (offered ? TAKES_SHARED_INPUT : 0)))
        return false;
    input = offered && hear() & TAKES_SHARED_INPUT ? offered : NULL;
    return true;
}

static int await(pid_t child, int flags)
{
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, flags)) < 0)
        run_fail("lost a process: %m");
    return status;
}

// Under QEMU a new process has its code to translate, which can outlast the time-out that afl-fuzz
// derives from the seeds. It would be killed, and so would each one after it. The fuzzer's clock
// starts when it hears the process id, so that is held back until the run ends or has had its
// grace.
static void give_grace(pid_t child)
{
    siginfo_t info = {0};
    for (unsigned waited = 0; waited < GRACE_MICROSECONDS; waited += POLL_MICROSECONDS) {
        if (waitid(P_PID, (id_t)child, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0 ||
            info.si_pid)
            return;
        struct timespec pause = {.tv_nsec = POLL_MICROSECONDS * 1000L};
        arch_syscall(SYS_nanosleep, (long)&pause, 0, 0, 0, 0, 0);
    }
}

void backend_fork(void)
{
    if (!shake_hands())
        return;
    uint64_t runs = 0; // Of the current child.
    for (pid_t stopped = 0;;) {
        // The fuzzer may have killed the child just as it stopped.
        if (hear() && stopped) {
            await(stopped, 0);
            stopped = 0;
        }
        pid_t child = stopped ? stopped : fork();
        if (child == 0)
            return;
        if (child < 0 || (stopped && kill(child, SIGCONT) != 0))
            run_fail("cannot start a process: %m");
        runs = stopped ? runs + 1 : 0;
        if (emulator.is_present && runs < COLD_RUNS)
            give_grace(child);
        tell((uint32_t)child);
        int status = await(child, WUNTRACED);
        stopped = WIFSTOPPED(status) ? child : 0;
        tell((uint32_t)status);
    }
}

bool backend_has_inputs(void)
{
    return input;
}

const uint8_t *backend_next_input(size_t *size)
{
    static long own_id;
    if (own_id)
        arch_syscall(SYS_tgkill, own_id, own_id, SIGSTOP, 0, 0, 0);
    else
        own_id = arch_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
    coverage_mark(MARK_RUNTIME);
    *size = input->size;
    return input->data;
}
