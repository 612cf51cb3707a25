// The harness's code, as it serves in a bundle's host.
#include "protocol/guest.h"

#include "sandbox/handlers.h"
#include "sandbox/sandbox.h"
#include "sandbox/startup.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/profile.h"
#include "target-harness/heap/heap.h"
#include "target-harness/interpreter/callbacks.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/interpreter/interpret.h"
#include "target-harness/interpreter/objects.h"
#include "target-harness/interpreter/symbols.h"
#include "target-harness/system/world.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECONDS_TO_CRASH = 20,
    CRASHED = 1, // The sanitizers' status.
    NOT_RUN = 2, // That of run_fail.
};

WEAK_HOOK void callfuzz_init(void);
WEAK_HOOK int __llvm_profile_write_file(void);
WEAK_HOOK void __real___sanitizer_set_death_callback(void (*callback)(void));
HOOK void __wrap___sanitizer_set_death_callback(void (*callback)(void));
WEAK_HOOK void __real___sanitizer_set_report_fd(void *fd);
HOOK void __wrap___sanitizer_set_report_fd(void *fd);
WEAK_HOOK const char *__sanitizer_get_report_path(void);
WEAK_HOOK void __sanitizer_symbolize_pc(void *pc, const char *format, char *out, size_t size);
// heap_asan.c's __asan_default_options, by the name that it has in a bundle.
WEAK_HOOK const char *guest_asan_options(void);

static void (*save_input)(void);
static void *report_fd;

void __wrap___sanitizer_set_report_fd(void *fd)
{
    report_fd = fd;
    if (__real___sanitizer_set_report_fd)
        __real___sanitizer_set_report_fd(fd);
}

// In the host, libFuzzer is the first to call this.
void __wrap___sanitizer_set_death_callback(void (*callback)(void))
{
    save_input = save_input ? save_input : callback;
    if (__real___sanitizer_set_death_callback)
        __real___sanitizer_set_death_callback(callback);
}

bool guest_is_host(int argc, char **argv)
{
    return argc != 2 || strcmp(argv[1], RUNNER_ARGUMENT) != 0;
}

void guest_prepare_host(const char *folder)
{
    char path[PATH_MAX];
    // The user's settings are for reports, and would keep the harness from seeing its faults.
    if (guest_asan_options)
        setenv("ASAN_OPTIONS", guest_asan_options(), 1);
    unsetenv("LSAN_OPTIONS");
    unsetenv("UBSAN_OPTIONS");
    if (!__llvm_profile_write_file)
        return;
    snprintf(path, sizeof path, "%s/counters", folder);
    setenv(PROFILE_VARIABLE, path, 1);
    atexit(profile_collect);
}

static _Noreturn void conclude(enum outcome outcome)
{
    run_exit(outcome == OUTCOME_FAULT ? CRASHED : 0);
}

// libFuzzer's handlers were only noted, as a library's are. The sanitizer's are in place.
static void let_signals_report(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction now = {0};
        if (handlers_is_fault(signal) && handlers_find(signal) &&
            handlers_install(signal, NULL, &now) == 0 && now.sa_handler == SIG_DFL)
            handlers_install(signal, handlers_find(signal), NULL);
    }
    signal(SIGALRM, SIG_DFL);
    alarm(SECONDS_TO_CRASH);
}

// The sanitizer ties its output to one process, and can open or start nothing once it is confined.
static void prepare_report(void)
{
    char place[64];
    if (report_fd)
        __wrap___sanitizer_set_report_fd(report_fd);
    if (__sanitizer_get_report_path)
        __sanitizer_get_report_path();
    if (__sanitizer_symbolize_pc)
        __sanitizer_symbolize_pc(CALLER, "%f", place, sizeof place);
}

static void confine(const char *folder)
{
    char why[512] = "its folder is gone";
    struct sandbox *sandbox = &startup_sandbox;
    sandbox_plan(sandbox);
    sandbox_grant(sandbox, SANDBOX_WRITE, folder);
    sandbox->may_lack_landlock = true;
    bool is_confined = chdir(folder) == 0;
    for (; !startup_is_set(NO_SANDBOX_VARIABLE) && sandbox->stage <= SANDBOX_WORKER;
         sandbox->stage++)
        is_confined = is_confined && sandbox_enter(sandbox, why, sizeof why);
    if (!is_confined)
        run_fail("cannot confine the library: %s", why);
}

static _Noreturn void run_bare(const uint8_t *program, size_t size, const char *folder)
{
    static struct wire wire;
    struct shared *shared = run_reserve(0, sizeof *shared, PROT_READ | PROT_WRITE);
    prepare_report();
    confine(folder);
    let_signals_report();
    if (heap_slowdown > 1)
        heap_start();
    if (callfuzz_init)
        callfuzz_init();
    coverage_plan(0);
    coverage.map = shared->map;
    symbols_prepare();
    callbacks_prepare();
    objects_prepare();
    run = (struct run){.thread = pthread_self(),
                       .conclude = conclude,
                       .record = &shared->run,
                       .slowdown = 1,
                       .serial = 1,
                       .loop = NO_STATEMENT,
                       .is_bare = true,
                       .thorough = true};
    grant_reset(shared);
    world_reset();
    if (wire_decode(&wire, program, size) != WIRE_OK || symbols_bind(&wire, &run.statement))
        run_exit(0);
    run.phase = PHASE_PROGRAM;
    interpret(&wire);
}

void guest_crash(const uint8_t *program, size_t size, const char *folder, const char *reason)
{
    int status = 0;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_bare(program, size, folder);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status == 0 ||
        (WIFSIGNALED(status) ? WTERMSIG(status) == SIGALRM : WEXITSTATUS(status) == NOT_RUN))
        return;
    fprintf(stderr, "callfuzz: %s `callfuzz triage DIR FILE` makes a C reproducer.\n", reason);
    if (save_input)
        save_input();
    run_exit(WIFEXITED(status) ? WEXITSTATUS(status) : CRASHED);
}
