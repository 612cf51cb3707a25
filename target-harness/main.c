// The harness starts the library, prepares all that its workers share, and forks them: for a fuzzer
// through the back end, for the runner in a loop of its own. By hand it is the one worker itself.
#include "base/memory.h"
#include "target-harness/backend.h"
#include "target-harness/callbacks.h"
#include "target-harness/compare.h"
#include "target-harness/coverage.h"
#include "target-harness/dispatch.h"
#include "target-harness/hooks.h"
#include "target-harness/objects.h"
#include "target-harness/profile.h"
#include "target-harness/resources.h"
#include "target-harness/scratch.h"
#include "target-harness/signals.h"
#include "target-harness/snapshot.h"
#include "target-harness/symbols.h"
#include "target-harness/worker.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

HOOK void callfuzz_init(void) __attribute__((weak));

static void start_early(void)
{
    compare_start();
    heap_start();
    run.slowdown = heap_slowdown;
    hooks_start();
    resources_note_inherited();
    modules_scan();
    backend_start();
}

// The loader runs this before the constructors of any library.
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = start_early;

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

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

// Workers read the file from within the scratch folder.
static const char *absolute(const char *path)
{
    static char folder[PATH_MAX], joined[2 * PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return path;
    snprintf(joined, sizeof joined, "%s/%s", folder, path);
    return joined;
}

static struct worker_setup read_arguments(int argc, char **argv)
{
    const char *number = getenv(SHARED_VARIABLE);
    struct worker_setup setup = {.driver = number ? DRIVER_MUTATOR : DRIVER_NONE,
                                 .sandboxed = !is_set(NO_SANDBOX_VARIABLE)};
    if (argc == 2 && number && strcmp(argv[1], RUNNER_ARGUMENT) == 0)
        setup.driver = DRIVER_RUNNER;
    else if (argc == 2 && argv[1][0] != '-')
        setup.input = absolute(argv[1]);
    else if (argc != 1 || isatty(STDIN_FILENO))
        run_fail("give one binary program, as a file or on standard input");
    setup.shared = attach_shared(number);
    return setup;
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
    char why[512];
    if (!scratch_create(why, sizeof why))
        run_fail("%s", why);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, 64 << 20);
    lower_limit(RLIMIT_NOFILE, 1024);
    lower_limit(RLIMIT_STACK, 8 << 20);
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
    if (is_set(FORK_VARIABLE))
        run.cannot_reset = FORK_VARIABLE " is set";
    else if (!__libc_single_threaded)
        run.cannot_reset = "the library starts threads before any call";
    else if (!dispatches)
        run.cannot_reset = "the kernel has no syscall user dispatch";
    shared->slowdown = run.slowdown;
    shared->has_sanitizer = heap_slowdown > 1;
    shared->forks = run.cannot_reset != NULL;
    snprintf(shared->why_forks, sizeof shared->why_forks, "%s",
             shared->forks ? run.cannot_reset : "");
}

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        run_exit(0);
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

// A fuzzer would not notice workers that refuse to start, so the harness itself has to.
static void try_sandbox(const struct worker_setup *setup)
{
    int status = 0;
    if (fork_and_wait(&status)) {
        worker_confine(setup);
        run_exit(0);
    }
    if (status != 0)
        run_exit(2);
}

HOOK int main(int argc, char **argv)
{
    backend_hand_over(argv);
    struct worker_setup setup = read_arguments(argc, argv);
    bool serves = setup.driver == DRIVER_RUNNER || backend_has_fuzzer();
    if (serves)
        die_with(getppid());
    if (callfuzz_init)
        callfuzz_init();
    run.phase = PHASE_IDLE;
    profile_start(setup.driver == DRIVER_RUNNER);
    resources_note_library();
    signal(SIGCHLD, SIG_DFL);
    prepare(setup.shared);

    pid_t server = getpid();
    if (setup.driver == DRIVER_RUNNER) {
        coverage.map = setup.shared->map;
        fork_for_runner();
    } else if (serves) {
        try_sandbox(&setup);
        backend_fork();
    }
    if (getpid() != server)
        die_with(server);
    worker_run(&setup);
}
