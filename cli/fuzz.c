// The `fuzz` verb: does what is missing, checks that the campaign can work, runs afl-fuzz, and
// triages what that found. Each step before and after afl-fuzz has a limit, so that -V holds for a
// library of any size.
#include "base/clock.h"
#include "base/warning.h"
#include "campaign/afl/command.h"
#include "campaign/afl/instance.h"
#include "campaign/afl/watch.h"
#include "campaign/allow.h"
#include "campaign/build/self_test.h"
#include "campaign/fuzz/new_seeds.h"
#include "campaign/fuzz/recover.h"
#include "campaign/fuzz/start_queue.h"
#include "campaign/fuzz/summary.h"
#include "campaign/lock.h"
#include "campaign/triager.h"
#include "cli/build.h"
#include "cli/dry_run.h"
#include "cli/learn.h"
#include "cli/supplies.h"
#include "cli/triage.h"
#include "learn/exchange.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CLOSING_SECONDS 16.0     // From the time that afl-fuzz is to stop, to the end of triage.
#define LEAST_TRIAGE_SECONDS 3.0 // However late it starts.
#define MOST_SECONDS_A_STEP 30.0 // Before afl-fuzz, however long the run is.

enum {
    LEAST_FREE_BYTES = 1 << 20,
};

struct fuzz {
    struct options *options;
    struct team team;
    double start;
    double end; // When triage is to be over; 0 for no limit.
    struct campaign campaign;
    struct words instances; // The folders of the team, once the campaign is open.
    struct summary summary;
};

// 0 when there is no limit. However long the build took, afl-fuzz gets a second.
static uint64_t seconds_left(const struct options *options, double spent)
{
    if (!options->seconds)
        return 0;
    uint64_t limit = strtoull(options->seconds, NULL, 10);
    return limit > (uint64_t)spent ? limit - (uint64_t)spent : 1;
}

// What one step before afl-fuzz may take: `least` seconds, and a twentieth of the time that is
// left.
static double share_of_time(const struct fuzz *fuzz, double least)
{
    uint64_t left = seconds_left(fuzz->options, clock_now() - fuzz->start);
    return left ? fmin(least + (double)left / 20, MOST_SECONDS_A_STEP) : MOST_SECONDS_A_STEP;
}

// The pilot of a small library ends within this, and saves afl-fuzz from faults that teach nothing.
static double head_start(const struct fuzz *fuzz)
{
    uint64_t limit = seconds_left(fuzz->options, 0);
    return fmin(share_of_time(fuzz, 3), limit ? (double)limit / 3 : INFINITY);
}

static const char *instance_path(struct fuzz *fuzz, const char *dir, size_t index)
{
    return arena_format(&fuzz->options->arena, "%s/out/%s", dir, fuzz->team.names.items[index]);
}

// A bare afl-fuzz locks only its instance, and needs that lock for itself.
static bool lock(struct fuzz *fuzz, struct error *error)
{
    const char *dir = fuzz->options->dir;
    bool is_free = lock_output(dir, error);
    for (size_t i = 0; is_free && i < fuzz->team.names.count; i++)
        is_free = lock_await(lock_check_instance, instance_path(fuzz, dir, i), error);
    return is_free;
}

// The first lock keeps a running campaign from being rebuilt; the second is for a new folder.
static bool open_campaign(struct fuzz *fuzz, struct error *error)
{
    if (!process_find(&fuzz->options->arena, "afl-fuzz"))
        return error_set(error, "afl-fuzz is not on PATH; install AFL++ (on Debian: afl++)");
    return lock(fuzz, error) && build_if_stale(fuzz->options, error) &&
           campaign_open_any(&fuzz->campaign, fuzz->options->dir, error) &&
           file_make_folder(fuzz->campaign.out, error) && lock(fuzz, error);
}

// Every instance gets the new seeds, but the count is that of the first.
static bool take_in_seeds(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    struct new_seeds seeds = {0};
    if (!new_seeds_sort(campaign, &seeds, error))
        return false;
    for (size_t i = fuzz->instances.count; i-- > 0;) {
        const char *instance = fuzz->instances.items[i];
        seeds.fresh = 0;
        if (!instance_repair(instance, error) ||
            !instance_make_ready(instance, i == 0 && fuzz->team.has_main, error) ||
            !new_seeds_deliver(campaign, instance, &seeds, error))
            return false;
    }
    printf("Took in %zu new %s%s from %s/seeds", seeds.fresh, campaign->api ? "program" : "input",
           plural(seeds.fresh), fuzz->options->dir);
    if (seeds.packed > 0)
        printf(" (%zu packed from text)", seeds.packed);
    printf(".\n");
    return true;
}

static bool prepare_programs(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    const char *first = fuzz->instances.items[0];
    if (campaign->api && !recover_programs(campaign, first, error))
        return false;
    bool resumes = instance_has_inputs(first);
    if (!take_in_seeds(fuzz, error))
        return false;
    struct file_list queue = {0};
    instance_queue(first, &campaign->arena, &queue);
    if (resumes)
        printf("Resuming with a queue of %zu.\n", queue.count);
    size_t waiting = 0;
    if ((campaign->api && !self_test_coverage(campaign->harness, &queue, error)) ||
        !start_queue_cut(campaign, &fuzz->instances, share_of_time(fuzz, 1), &waiting, error))
        return false;
    if (waiting)
        printf("afl-fuzz starts with %zu, and takes in the other %zu as it goes.\n",
               queue.count - waiting, waiting);
    return true;
}

// Those that were copied in from other machines save the pilot from learning them again.
static bool take_in_rules(struct campaign *campaign, struct error *error)
{
    struct rule_history none = {0};
    struct rule_history merged = {0};
    bool taken = exchange_rules(
        &(struct exchange){campaign->api, campaign->dir, NULL, &none, &none}, &merged, error);
    rule_history_free(&merged);
    return taken;
}

static void announce(size_t instances, uint64_t seconds)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (cores > 0 && instances > (size_t)cores)
        warning_print("%zu instances will share %ld core%s", instances, cores,
                      plural((size_t)cores));
    printf("Fuzzing");
    if (instances > 1)
        printf(" with %zu instances", instances);
    if (seconds)
        printf(" for %" PRIu64 " s; Ctrl-C stops sooner.\n", seconds);
    else
        printf(" until Ctrl-C.\n");
}

static bool prepare(struct fuzz *fuzz, struct error *error)
{
    struct options *options = fuzz->options;
    struct campaign *campaign = &fuzz->campaign;
    if (!open_campaign(fuzz, error) || !supplies_take(campaign, options, error))
        return false;
    recover_sweep(campaign);
    for (size_t i = 0; i < fuzz->team.names.count; i++)
        words_add(&options->arena, &fuzz->instances, instance_path(fuzz, campaign->dir, i));
    if (campaign->api &&
        (!take_in_rules(campaign, error) ||
         !learn_pilot(campaign, options, PILOT_HEAD_START, head_start(fuzz), error)))
        return false;
    return prepare_programs(fuzz, error);
}

static bool run_afl(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    uint64_t seconds = seconds_left(fuzz->options, clock_now() - fuzz->start);
    const struct command *commands =
        afl_commands(&campaign->arena, &fuzz->options->afl,
                     &(struct job){&fuzz->team, campaign->dir, campaign->feedback, seconds});
    allow_print_denied();
    announce(fuzz->team.names.count, seconds);
    fuzz->end = seconds ? clock_now() + (double)seconds + CLOSING_SECONDS : 0;
    pid_t triager = triager_start(campaign, (double)seconds);
    struct progress progress;
    progress_open(&progress, campaign);
    bool done =
        afl_watch(&progress, &fuzz->instances, commands, seconds, error) &&
        summary_print(campaign, &fuzz->instances, &progress.reader.replays, &fuzz->summary, error);
    progress_close(&progress);
    triager_stop(triager);
    return done;
}

// A bug counts, however little the run has done.
static enum exit_status run(struct fuzz *fuzz, struct error *error)
{
    if (!prepare(fuzz, error) || !run_afl(fuzz, error))
        return EXIT_FAILED;
    double deadline = fuzz->end > 0 ? fmax(fuzz->end, clock_now() + LEAST_TRIAGE_SECONDS) : 0;
    enum exit_status status =
        triage_campaign_until(&fuzz->campaign, fuzz->options, deadline, error);
    if (status == EXIT_DONE && !summary_check(&fuzz->campaign, &fuzz->summary,
                                              afl_command_counts_runs(&fuzz->options->afl), error))
        return EXIT_FAILED;
    return status;
}

// On a full disk afl-fuzz and the compiler fail in many ways, and not all of them name the cause.
static void explain_full_disk(const char *dir, struct error *error)
{
    struct statvfs disk;
    if (statvfs(dir, &disk) != 0 || disk.f_blocks == 0)
        return;
    if (disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES || (disk.f_files && !disk.f_favail))
        error_format(error,
                     "the disk that holds %s is full; make room, and run the same command to "
                     "resume\n  %s",
                     dir, error->text);
}

static enum exit_status verb_fuzz(struct options *options, struct error *error)
{
    if (!options->dir) {
        error_format(error, "no campaign folder is given; name one, or make one with "
                            "-o DIR -H HEADER -l LIBRARY");
        return EXIT_FAILED;
    }
    struct fuzz fuzz = {
        .options = options,
        .start = clock_now(),
    };
    if (!afl_command_team(&options->arena, &options->afl, &fuzz.team, error))
        return EXIT_FAILED;
    enum exit_status status = EXIT_FAILED;
    if (!options->dry_run)
        status = run(&fuzz, error);
    else if (dry_run_print(options, &fuzz.team, seconds_left(options, 0), error))
        status = EXIT_DONE;
    if (status == EXIT_FAILED)
        explain_full_disk(options->dir, error);
    campaign_close(&fuzz.campaign);
    return status;
}

const struct verb fuzz_verb = {
    .name = "fuzz",
    .summary = "build what is missing, and fuzz or resume under afl-fuzz",
    .usage = "(DIR | -o DIR -H HEADER -l LIBRARY) [OPTION]... [-- COMPILER FLAGS]",
    .example = "-o work -H include/foo.h -l ./libfoo.so -V 60",
    .options = BUILD_OPTIONS
    " seconds jobs seed dictionary data afl dry-run env allow-read no-sandbox fork",
    .operands = {0, 1},
    .takes_rest = true,
    .run = verb_fuzz,
};
