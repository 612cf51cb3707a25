// The harness confines itself, starts the library, prepares all that its workers share, and forks
// them: for a fuzzer through the back end, for the runner in a loop of its own. A library that
// starts threads as it loads is started in each worker instead. By hand the harness is the one
// worker itself.
#include "protocol/guest.h"
#include "sandbox/scratch.h"
#include "sandbox/startup.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/coverage/compare.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/operands.h"
#include "target-harness/coverage/profile.h"
#include "target-harness/emulator.h"
#include "target-harness/failures.h"
#include "target-harness/interpreter/callbacks.h"
#include "target-harness/interpreter/memo.h"
#include "target-harness/interpreter/objects.h"
#include "target-harness/interpreter/symbols.h"
#include "target-harness/snapshot.h"
#include "target-harness/system/dispatch.h"
#include "target-harness/system/hooks.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/signals.h"
#include "target-harness/system/silence.h"
#include "target-harness/worker.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

WEAK_HOOK void callfuzz_init(void);

static struct worker_setup setup;
static bool serves, has_forked;

static struct shared *attach_shared(const char *number)
{
    if (!number)
        return run_reserve(0, sizeof(struct shared), PROT_READ | PROT_WRITE);
    int fd = (int)strtol(number, NULL, 10);
    struct stat file;
    if (fstat(fd, &file) != 0)
        run_fail(SHARED_VARIABLE " names no open descriptor; unset it");
    struct shared *shared = MAP_FAILED;
    if (file.st_size == sizeof *shared)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED || shared->version != SHARED_VERSION)
        run_fail("another version of callfuzz built this harness; `callfuzz triage` or `fuzz` "
                 "builds it again");
    return shared;
}

static void read_arguments(int argc, char **argv)
{
    static char input[2 * PATH_MAX];
    const char *number = getenv(SHARED_VARIABLE);
    setup.driver = number ? DRIVER_MUTATOR : DRIVER_NONE;
    setup.sandboxed = !startup_is_set(NO_SANDBOX_VARIABLE);
    if (argc == 2 && number && strcmp(argv[1], RUNNER_ARGUMENT) == 0) {
        setup.driver = DRIVER_RUNNER;
    } else if (argc == 2 && argv[1][0] != '-') {
        snprintf(input, sizeof input, "%s", startup_absolute(argv[1]));
        sandbox_grant(&startup_sandbox, SANDBOX_READ, setup.input = input);
    } else if (argc != 1 || isatty(STDIN_FILENO)) {
        run_fail("give one binary program, as a file or on standard input");
    }
    setup.shared = attach_shared(number);
    serves = setup.driver == DRIVER_RUNNER || backend_has_fuzzer();
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most) {
        limit.rlim_cur = most;
        setrlimit(resource, &limit);
    }
}

static void prepare(struct shared *shared)
{
    if (chdir(scratch_path()) != 0)
        run_fail("the scratch folder is gone");
    scratch_keep();
    modules_scan();
    backend_prepare();
    coverage_describe(shared);
    symbols_prepare();
    callbacks_prepare();
    objects_prepare();
    signals_prepare();
    hooks_catch_exit();
    fflush(NULL);
    snapshot_add_process();
    heap_mark();
    bool dispatches = dispatch_prepare();
    bool has_threads = !__libc_single_threaded || run.has_real_time;
    run.cannot_reset |= startup_is_set(FORK_VARIABLE) || has_threads || !dispatches;
    shared->slowdown = run.slowdown;
    shared->has_sanitizer = heap_slowdown > 1;
}

// Returns true in the child. The parent waits for it.
static bool fork_and_wait(int *status)
{
    pid_t child = fork();
    if (child < 0)
        run_fail("cannot start a process: %m");
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
        run_fail("lost a process: %m");
    return child == 0;
}

// Returns in each worker.
static void fork_for_runner(void)
{
    int status = 0;
    while (!fork_and_wait(&status)) {
        struct runner_message message = {RUNNER_ENDED, (uint32_t)status};
        if (write(RUNNER_SOCKET, &message, sizeof message) != sizeof message)
            run_exit(0);
    }
}

// Returns in each worker.
static void fork_workers(void)
{
    pid_t server = getpid();
    if (setup.driver == DRIVER_RUNNER)
        fork_for_runner();
    else
        backend_fork();
    if (getpid() != server)
        startup_die_with(server);
    has_forked = true;
}

static void prepare_process(int argc, char **argv)
{
    char why[512];
    // The process that writes a coverage build's profile is told where by TMPDIR.
    bool writes_profile = getenv(PROFILE_VARIABLE) && !getenv(SHARED_VARIABLE);
    const char *const variables[] = {SHARED_VARIABLE, PROFILE_VARIABLE,
                                     writes_profile ? "TMPDIR" : NULL, NULL};
    if (!startup_prepare(argv, variables, why, sizeof why))
        run_fail("%s", why);
    read_arguments(argc, argv);
    startup_sandbox.may_lack_landlock = guest_is_host != NULL;
    profile_allow(&startup_sandbox);
    resources_note_inherited();
    memo_prepare();
    lower_limit(RLIMIT_FSIZE, 64 << 20);
    lower_limit(RLIMIT_NOFILE, 1024);
    lower_limit(RLIMIT_STACK, 8 << 20);
    signal(SIGCHLD, SIG_DFL);
}

static void start_early(int argc, char **argv, char **variables)
{
    environ = variables; // The C library will do so too, but later.
    compare_start();
    silence_start();
    failures_start();
    bool is_host = guest_is_host && guest_is_host(argc, argv);
    // A host needs a heap, but no books on the sanitizer's.
    if (!is_host || heap_slowdown == 1)
        heap_start();
    run.slowdown = heap_slowdown;
    hooks_start();
    modules_scan();
    if (is_host) {
        run.phase = PHASE_IDLE;
        return;
    }
    backend_start();
    backend_hand_over(argv);
    prepare_process(argc, argv);
    if (setup.driver == DRIVER_RUNNER && !emulator.is_present)
        operands_start();
    if (serves)
        startup_die_with(getppid());
    run.has_real_time = serves && startup_stand_by();
    worker_confine(&setup, SANDBOX_SERVER);
    if (run.has_real_time) {
        fork_workers();
        scratch_clear();
    }
    hooks_note_process();
    signals_catch_faults();
    if (!run.has_real_time)
        dispatch_watch_start();
}

// The loader runs this before the constructors of any library.
__attribute__((used, section(".preinit_array"))) static __typeof__(start_early) *const early =
    start_early;

HOOK int main(void)
{
    if (callfuzz_init)
        callfuzz_init();
    dispatch_off();
    run.phase = PHASE_IDLE;
    run.has_real_time |= startup_check_threads();
    profile_start(setup.driver == DRIVER_RUNNER);
    resources_note_library();
    signal(SIGCHLD, SIG_DFL);
    prepare(setup.shared);
    if (setup.driver == DRIVER_RUNNER)
        coverage.map = setup.shared->map;
    if (serves && !has_forked)
        fork_workers();
    worker_run(&setup);
}
