// The program DIR/harness. Under AFL++ it runs inputs in a loop. Else it runs each file that is
// named, or standard input, in a process of its own. Tests only ever run in the sandbox.
#include "driver-runtime/runtime.h"
#include "prog/shared.h"
#include "target-harness/sandbox.h"
#include "target-harness/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC visibility push(default)
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);
extern const uint8_t *__afl_fuzz_ptr;
extern const unsigned *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;
void __asan_init(void) __attribute__((weak));
const char callfuzz_signatures[] = "##SIG_AFL_PERSISTENT##\0##SIG_AFL_DEFER_FORKSRV##";
#pragma GCC visibility pop

enum {
    INPUTS_PER_PROCESS = 1000,
    MOST_RESIDENT_KIB = 1 << 20,
    LARGEST_INPUT = 1 << 20,
    LARGEST_FILE = 256 << 20,
    GRACE_SECONDS = 2, // For a test that has blocked the timer's signal.
};

#define MOST_MEMORY ((rlim_t)4 << 30)

static void confine(void)
{
    char why[512];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    signal(SIGXFSZ, SIG_IGN);
    if (!__asan_init)
        setrlimit(RLIMIT_AS, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (chdir(scratch_path()) != 0)
        runtime_quit("the scratch folder is gone");
    const char *is_off = getenv(NO_SANDBOX_VARIABLE);
    if ((!is_off || strcmp(is_off, "1") != 0) &&
        !sandbox_enter_with(getenv(DRIVER_PROFILES_VARIABLE), why, sizeof why))
        runtime_quit(why);
}

static bool has_grown(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > MOST_RESIDENT_KIB;
}

static _Noreturn void serve_fuzzer(void)
{
    bool is_persistent = getenv("__AFL_PERSISTENT");
    bool forks = !is_persistent || getenv(FORK_VARIABLE);
    confine();
    while (!is_persistent || __afl_persistent_loop(INPUTS_PER_PROCESS)) {
        LLVMFuzzerTestOneInput(__afl_fuzz_ptr, *__afl_fuzz_len);
        if (forks || entry_is_spent() || has_grown())
            break;
    }
    _exit(0);
}

static _Noreturn void run_file(const char *path, unsigned limit)
{
    static uint8_t input[LARGEST_INPUT];
    FILE *file = path ? fopen(path, "rbe") : stdin;
    if (!file)
        runtime_quit("cannot open the input");
    size_t size = fread(input, 1, sizeof input, file);
    if (path)
        fclose(file);
    confine();
    if (notes_are_open())
        faults_watch(limit);
    LLVMFuzzerTestOneInput(input, size);
    if (getenv(DRIVER_TWICE_VARIABLE))
        LLVMFuzzerTestOneInput(input, size);
    // Counts are written by a handler of exit, before which the tests' destructors run.
    if (getenv(DRIVER_PROFILES_VARIABLE))
        exit(0);
    fflush(NULL);
    _exit(0);
}

// Gives the wait status.
static int run_apart(const char *path, unsigned limit)
{
    sigset_t ends, before;
    sigemptyset(&ends);
    sigaddset(&ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ends, &before);
    pid_t child = fork();
    if (child < 0)
        runtime_quit("cannot start a process");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        run_file(path, limit);
    }
    int status = 0;
    while (waitpid(child, &status, limit ? WNOHANG : 0) == 0)
        if (sigtimedwait(&ends, NULL, &(struct timespec){.tv_sec = limit / 1000 + GRACE_SECONDS}) <
            0)
            kill(child, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

RUNTIME_HOOK int main(int argc, char **argv)
{
    const char *limit_text = getenv(DRIVER_LIMIT_VARIABLE);
    unsigned limit = limit_text ? (unsigned)strtoul(limit_text, NULL, 10) : 0;
    notes_open();
    entry_start();
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        confine(); // So that a system with no sandbox is known before any test is blamed.
        known_list();
        _exit(0);
    }
    __afl_manual_init();
    if (__afl_fuzz_ptr)
        serve_fuzzer();
    if (argc <= 2 && !limit)
        run_file(argv[1], 0);
    int worst = 0;
    for (int i = 1; i < argc; i++) {
        int status = run_apart(argv[i], limit);
        if (status)
            worst = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    _exit(worst);
}
