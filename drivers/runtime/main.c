// The program DIR/harness. Under AFL++ it runs inputs in a loop. Else it runs each file that is
// named, or standard input, in a process of its own. Tests and constructors only ever run in the
// sandbox.
#include "base/load.h"
#include "drivers/runtime/runtime.h"
#include "protocol/shared.h"
#include "sandbox/handlers.h"
#include "sandbox/scratch.h"
#include "sandbox/section.h"
#include "sandbox/startup.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC visibility push(default)
void __afl_manual_init(void);
void __sanitizer_cov_trace_pc_guard_init(char *start, char *end);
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
    START_SECONDS = 60, // For the constructors.
    GRACE_SECONDS = 2,  // For a test that has blocked the timer's signal.
    POLL_NANOSECONDS = 20000000,
};

#define MOST_MEMORY ((rlim_t)4 << 30)

static char input_path[2 * PATH_MAX]; // Empty for standard input.
static bool lists, has_forked;
static volatile bool *has_begun; // Tells a parent that keeps the time; else NULL.

// Later versions of AFL++ have clang's own instrumentation call this, and leave it to a sanitizer.
WEAK_HOOK void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end);
void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end)
{
    (void)start, (void)end;
}

static void confine(enum sandbox_stage stage)
{
    char why[512];
    startup_sandbox.stage = stage;
    if (chdir(scratch_path()) != 0)
        runtime_quit("the scratch folder is gone");
    if (!startup_is_set(NO_SANDBOX_VARIABLE) && !sandbox_enter(&startup_sandbox, why, sizeof why))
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
    bool forks = !is_persistent || startup_is_set(FORK_VARIABLE) || has_forked;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    confine(SANDBOX_WORKER);
    while (!is_persistent || __afl_persistent_loop(INPUTS_PER_PROCESS)) {
        LLVMFuzzerTestOneInput(__afl_fuzz_ptr, *__afl_fuzz_len);
        if (forks || entry_is_spent() || has_grown())
            break;
    }
    _exit(0);
}

static _Noreturn void run_file(void)
{
    static uint8_t input[LARGEST_INPUT];
    const char *path = *input_path ? input_path : NULL;
    FILE *file = path ? fopen(path, "rbe") : stdin;
    if (!file)
        runtime_quit("cannot open the input");
    size_t size = fread(input, 1, sizeof input, file);
    if (path)
        fclose(file);
    confine(SANDBOX_WORKER);
    if (notes_are_open())
        faults_watch();
    if (has_begun)
        *has_begun = true;
    LLVMFuzzerTestOneInput(input, size);
    if (getenv(DRIVER_TWICE_VARIABLE))
        LLVMFuzzerTestOneInput(input, size);
    // Counts are written by a handler of exit, before which the tests' destructors run.
    if (getenv(DRIVER_PROFILES_VARIABLE))
        exit(0);
    fflush(NULL);
    _exit(0);
}

// Gives the wait status. A busy machine does not use up the child's time.
static int await(pid_t child, const sigset_t *ends, double limit)
{
    int status = 0;
    double deadline = load_free_time(child) + START_SECONDS;
    bool is_timed = false, was_told = false;
    while (waitpid(child, &status, limit > 0 ? WNOHANG : 0) == 0) {
        if (sigtimedwait(ends, NULL, &(struct timespec){.tv_nsec = POLL_NANOSECONDS}) >= 0)
            continue;
        double now = load_free_time(child);
        if (*has_begun && !is_timed) {
            is_timed = true;
            deadline = now + limit;
        } else if (now > deadline) {
            kill(child, was_told ? SIGKILL : SIGALRM);
            was_told = true;
            deadline = now + GRACE_SECONDS;
        }
    }
    return status;
}

// Returns in a child for each path, and gives that.
static const char *run_apart(char **paths, double limit)
{
    sigset_t ends, before;
    sigemptyset(&ends);
    sigaddset(&ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ends, &before);
    has_begun = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int worst = 0;
    for (pid_t parent = getpid(); *paths; paths++) {
        pid_t child = has_begun == MAP_FAILED ? -1 : fork();
        if (child < 0)
            runtime_quit("cannot start a process");
        if (child == 0) {
            sigprocmask(SIG_SETMASK, &before, NULL);
            startup_die_with(parent);
            return *paths;
        }
        int status = await(child, &ends, limit);
        *has_begun = false;
        if (status)
            worst = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    _exit(worst);
}

static void choose_input(int argc, char **argv)
{
    const char *milliseconds = getenv(DRIVER_LIMIT_VARIABLE);
    double limit = milliseconds ? strtod(milliseconds, NULL) / 1000 : 0;
    const char *path = argc > 2 || limit > 0 ? run_apart(argv + 1, limit) : argv[1];
    snprintf(input_path, sizeof input_path, "%s", startup_absolute(path));
    sandbox_grant(&startup_sandbox, SANDBOX_READ, input_path);
}

static void prepare_process(char **argv)
{
    static const char *const variables[] = {DRIVER_REPORT_VARIABLE,   DRIVER_RECORD_VARIABLE,
                                            DRIVER_LIMIT_VARIABLE,    DRIVER_TWICE_VARIABLE,
                                            DRIVER_PROFILES_VARIABLE, NULL};
    char why[512];
    if (!startup_prepare(argv, variables, why, sizeof why))
        runtime_quit(why);
    const char *profiles = getenv(DRIVER_PROFILES_VARIABLE);
    if (profiles)
        sandbox_grant(&startup_sandbox, SANDBOX_WRITE, startup_absolute(profiles));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    signal(SIGXFSZ, SIG_IGN);
    if (!__asan_init)
        setrlimit(RLIMIT_AS, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
}

// A module's constructor does this, but AFL++ has to know every edge before it forks.
static int number_edges(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct span guards = section_find(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe",
                                      module->dlpi_addr, "__sancov_guards");
    __sanitizer_cov_trace_pc_guard_init(guards.start, guards.start + guards.size);
    return 0;
}

static void start_early(int argc, char **argv, char **variables)
{
    environ = variables; // The C library will do so too, but later.
    handlers_start();
    prepare_process(argv);
    startup_die_with(getppid());
    lists = argc == 2 && strcmp(argv[1], "--list") == 0;
    if (!lists && argc > 1)
        choose_input(argc, argv);
    has_forked = getenv("__AFL_SHM_ID") && startup_stand_by();
    confine(SANDBOX_SERVER);
    if (has_forked) {
        dl_iterate_phdr(number_edges, NULL);
        __afl_manual_init();
    }
}

// The loader runs this before the constructors of any library.
__attribute__((used, section(".preinit_array"))) static __typeof__(start_early) *const early =
    start_early;

HOOK int main(void)
{
    notes_open();
    entry_start();
    if (lists) {
        known_list();
        _exit(0);
    }
    startup_check_threads();
    scratch_keep();
    __afl_manual_init();
    if (__afl_fuzz_ptr)
        serve_fuzzer();
    run_file();
}
