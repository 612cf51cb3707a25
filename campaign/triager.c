#include "campaign/triager.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/process.h"
#include "campaign/kind.h"
#include "campaign/saved.h"
#include "learn/pilot_state.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOK_SECONDS 1.0 // Between two looks for new faults.

enum {
    NICENESS = 3,        // A third of a core that afl-fuzz wants too.
    LEFT_TO_THE_END = 2, // Of the faults that take seconds. The last triage has time for those.
    POLL_MICROSECONDS = 20000,
};

// What the process leaves for its parent.
struct child_result {
    struct triage_tally tally;
    struct error error;
};

struct watch {
    struct campaign *campaign;
    bool has_end;
    double end_of_patience; // With the pilot.
    struct table seen;      // Faults that this triage has taken, by path.
    struct triage_tally tally;
    struct triage triage;
    bool is_open;
};

// The triage must be closed whatever the outcome.
static bool open_triage(struct triage *triage, struct campaign *campaign, struct error *error)
{
    return triage_open(triage, campaign->dir, error) &&
           campaign->kind->open_triage(campaign, triage, error) && triage_recheck(triage, error);
}

static bool take_all(struct campaign *campaign, const struct saved_faults *faults,
                     struct triage_tally *tally, struct error *error)
{
    struct triage triage = {.tally = tally};
    bool done = open_triage(&triage, campaign, error) && triage_take(&triage, faults, error);
    triage_close(&triage);
    return done;
}

// As fork. The child leads a process group, has none of the parent's locks, and dies with it.
static pid_t split_off(void)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child >= 0)
        setpgid(child, child);
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    signal(SIGTTOU, SIG_IGN); // Its progress may go to the terminal.
    closefrom(STDERR_FILENO + 1);
    return 0;
}

void triager_stop(pid_t pid)
{
    if (pid <= 0)
        return;
    kill(pid, SIGKILL);
    kill(-pid, SIGTERM); // So that a compiler removes its temporary files.
    process_wait(pid);
}

static bool is_pilot_over(const struct campaign *campaign, struct arena *arena)
{
    const struct api *api = campaign->api;
    struct pilot_state state = {.rounds = arena_alloc(arena, api->function_count + 1)};
    pilot_state_load(&state, api, arena_format(arena, "%s/pilot.json", campaign->dir), NULL);
    for (uint32_t i = 0; i < api->function_count; i++)
        if (state.rounds[i] < PILOT_ROUNDS)
            return false;
    return true;
}

static struct saved_faults find_due(struct watch *watch, struct arena *arena)
{
    struct saved_faults all = saved_list(watch->campaign, arena), due = {0};
    if (clock_now() < watch->end_of_patience && watch->campaign->kind->has_api &&
        is_pilot_over(watch->campaign, arena))
        watch->end_of_patience = 0;
    for (size_t i = 0, left = 0; i < all.count; i++) {
        const struct saved_fault *fault = &all.items[i];
        uint64_t key = hash_text(fault->path, 0);
        if (table_get(&watch->seen, key) ||
            (fault->awaits_pilot && clock_now() < watch->end_of_patience) ||
            (fault->is_dear && watch->has_end && left++ < LEFT_TO_THE_END))
            continue;
        table_put(&watch->seen, key, watch);
        ARENA_PUSH(arena, due.items, due.count, *fault);
    }
    return due;
}

static bool take_due(struct watch *watch, struct error *error)
{
    struct arena arena = {0};
    struct saved_faults due = find_due(watch, &arena);
    bool done = true;
    if (due.count && !watch->is_open) {
        watch->triage = (struct triage){&watch->tally, .gives_way = true};
        watch->is_open = true;
        done = open_triage(&watch->triage, watch->campaign, error);
    }
    done = done && (!due.count || triage_take(&watch->triage, &due, error));
    arena_free(&arena);
    return done;
}

static void close_triage(struct watch *watch)
{
    triage_close(&watch->triage);
    table_free(&watch->seen);
    watch->is_open = false;
}

// A failure ends it quietly. The campaign's last triage meets that too, and reports it.
static void keep_watch(struct watch *watch)
{
    struct error error;
    while (take_due(watch, &error)) {
        if (watch->is_open && triage_is_in_the_way(&watch->triage))
            close_triage(watch);
        usleep((useconds_t)(LOOK_SECONDS * 1e6));
    }
    close_triage(watch);
}

pid_t triager_start(struct campaign *campaign, double seconds)
{
    pid_t pid = split_off();
    if (pid != 0)
        return pid;
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    keep_watch(
        &(struct watch){.campaign = campaign,
                        .has_end = seconds > 0,
                        .end_of_patience = seconds > 0 ? clock_now() + seconds / 3 : INFINITY});
    _exit(EXIT_FAILURE);
}

// False if it failed. To be cut short is no failure.
static bool await(pid_t pid, double deadline)
{
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0 && clock_now() < deadline)
        usleep(POLL_MICROSECONDS);
    if (ended == 0)
        triager_stop(pid);
    return ended == 0 || (ended == pid && status == 0);
}

bool triager_run(struct campaign *campaign, const struct saved_faults *faults, double deadline,
                 struct triage_tally *tally, struct error *error)
{
    if (deadline <= 0)
        return take_all(campaign, faults, tally, error);
    struct child_result *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return error_set(error, "cannot start triage: %s", strerror(errno));
    error_format(&result->error, "triage was killed, or ran out of memory; run `callfuzz triage`");
    pid_t pid = split_off();
    if (pid == 0) {
        bool done = take_all(campaign, faults, &result->tally, error);
        if (!done)
            result->error = *error;
        _exit(done ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    bool done = pid < 0 ? error_set(error, "cannot start triage: %s", strerror(errno))
                        : await(pid, deadline) || error_set(error, "%s", result->error.text);
    tally->fresh = result->tally.fresh;
    tally->harmless = result->tally.harmless;
    munmap(result, sizeof *result);
    return done;
}
