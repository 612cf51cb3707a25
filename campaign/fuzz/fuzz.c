// Each step before and after afl-fuzz has a limit, so that -V holds for a library of any size.
#include "campaign/fuzz/fuzz.h"

#include "base/clock.h"
#include "base/warning.h"
#include "campaign/afl/instance.h"
#include "campaign/afl/watch.h"
#include "campaign/allow.h"
#include "campaign/build/build.h"
#include "campaign/fuzz/new_seeds.h"
#include "campaign/fuzz/recover.h"
#include "campaign/fuzz/start_queue.h"
#include "campaign/kind.h"
#include "campaign/learn/learn.h"
#include "campaign/lock.h"
#include "campaign/triager.h"
#include "dict/dictionary.h"
#include "dict/samples.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#define CLOSING_SECONDS 16.0     // From the time that afl-fuzz is to stop, to the end of triage.
#define LEAST_TRIAGE_SECONDS 3.0 // However late it starts.
#define MOST_SECONDS_A_STEP 30.0 // Before afl-fuzz, however long the run is.

// 0 when there is no limit. However long the build took, afl-fuzz gets a second.
static uint64_t seconds_left(const struct fuzz *fuzz)
{
    uint64_t spent = (uint64_t)(clock_now() - fuzz->start);
    return fuzz->seconds > spent ? fuzz->seconds - spent : fuzz->seconds > 0;
}

// What one step before afl-fuzz may take: `least` seconds, and a twentieth of the time that is
// left.
static double share_of_time(const struct fuzz *fuzz, double least)
{
    uint64_t left = seconds_left(fuzz);
    return left ? fmin(least + (double)left / 20, MOST_SECONDS_A_STEP) : MOST_SECONDS_A_STEP;
}

// The pilot of a small library ends within this, and saves afl-fuzz from faults that teach nothing.
static double head_start(const struct fuzz *fuzz)
{
    return fmin(share_of_time(fuzz, 3), fuzz->seconds ? (double)fuzz->seconds / 3 : INFINITY);
}

static const char *instance_path(struct fuzz *fuzz, const char *dir, size_t index)
{
    return arena_format(fuzz->arena, "%s/out/%s", dir, fuzz->team.names.items[index]);
}

// A bare afl-fuzz locks only its instance, and needs that lock for itself.
static bool lock(struct fuzz *fuzz, struct error *error)
{
    bool is_free = lock_output(fuzz->dir, error);
    for (size_t i = 0; is_free && i < fuzz->team.names.count; i++)
        is_free = lock_await(lock_check_instance, instance_path(fuzz, fuzz->dir, i), error);
    return is_free;
}

// The first lock keeps a running campaign from being rebuilt; the second is for a new folder.
static bool open_campaign(struct fuzz *fuzz, struct error *error)
{
    if (!process_find(fuzz->arena, "afl-fuzz"))
        return error_set(error, "afl-fuzz is not on PATH; install AFL++ (on Debian: afl++)");
    return lock(fuzz, error) && build_if_stale(fuzz->dir, &fuzz->request, error) &&
           campaign_open(&fuzz->campaign, fuzz->dir, true, error) &&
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
    printf("Took in %zu new %s%s from %s/seeds", seeds.fresh, campaign->kind->input,
           plural(seeds.fresh), fuzz->dir);
    if (seeds.packed > 0)
        printf(" (%zu packed from text)", seeds.packed);
    printf(".\n");
    return true;
}

static bool prepare_queues(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    const struct campaign_kind *kind = campaign->kind;
    const char *first = fuzz->instances.items[0];
    if (kind->repair && !kind->repair(campaign, first, error))
        return false;
    bool resumes = instance_has_inputs(first);
    if (!take_in_seeds(fuzz, error))
        return false;
    struct file_list queue = {0};
    instance_queue(first, &campaign->arena, &queue);
    if (resumes)
        printf("Resuming with a queue of %zu.\n", queue.count);
    if (!aim_survey(&fuzz->aim, campaign, &queue, share_of_time(fuzz, 5), error))
        return false;
    size_t waiting = 0;
    if ((kind->check_queue && !kind->check_queue(campaign->harness, &queue, error)) ||
        !start_queue_cut(campaign, &fuzz->instances, &fuzz->aim, share_of_time(fuzz, 1), &waiting,
                         error))
        return false;
    table_free(&fuzz->aim.closest);
    if (waiting)
        printf("afl-fuzz starts with %zu, and takes in the other %zu as it goes.\n",
               queue.count - waiting, waiting);
    return true;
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

static bool take_dictionary(struct campaign *campaign, const char *name, struct error *error)
{
    uint32_t count;
    if (!dictionary_import(campaign->dir, name, &count, error))
        return false;
    printf("Took in %u word%s from %s.\n", count, plural(count), name);
    return true;
}

static bool take_samples(struct campaign *campaign, const char *folder, struct error *error)
{
    struct sample_counts counts;
    if (!campaign->kind->has_api)
        return error_set(error, "--data is for programs; drivers start from their tests' own data");
    if (!samples_import(campaign->api, campaign->dir, folder, &counts, error))
        return false;
    printf("Took in %u sample%s from %s", counts.taken, plural(counts.taken), folder);
    if (counts.too_large)
        printf(", and left out %u of over %d KiB", counts.too_large, LIMIT_SAMPLE_SIZE >> 10);
    printf(".\n");
    if (counts.unknown)
        fprintf(stderr,
                "No parameter or field is called '%s', so nothing gets the samples in @%s.\n",
                counts.unknown, counts.unknown);
    return true;
}

static bool prepare(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    bool done =
        open_campaign(fuzz, error) &&
        (!fuzz->revision || aim_take(&fuzz->aim, campaign, &fuzz->changes, fuzz->revision, error));
    for (size_t i = 0; done && i < fuzz->dictionaries.count; i++)
        done = take_dictionary(campaign, fuzz->dictionaries.items[i], error);
    for (size_t i = 0; done && i < fuzz->data.count; i++)
        done = take_samples(campaign, fuzz->data.items[i], error);
    if (!done)
        return false;
    recover_sweep(campaign);
    for (size_t i = 0; i < fuzz->team.names.count; i++)
        words_add(fuzz->arena, &fuzz->instances, instance_path(fuzz, campaign->dir, i));
    return (!campaign->kind->has_api ||
            learn_pilot(campaign, fuzz->afl.seed, PILOT_HEAD_START, head_start(fuzz), error)) &&
           prepare_queues(fuzz, error);
}

bool fuzz_run(struct fuzz *fuzz, struct error *error)
{
    fuzz->start = clock_now();
    if (!prepare(fuzz, error))
        return false;
    struct campaign *campaign = &fuzz->campaign;
    uint64_t seconds = seconds_left(fuzz);
    const struct command *commands =
        afl_commands(&campaign->arena, &fuzz->afl,
                     &(struct job){&fuzz->team, campaign->dir, campaign->feedback, seconds});
    allow_print_denied();
    announce(fuzz->team.names.count, seconds);
    double end = clock_now() + (double)seconds + CLOSING_SECONDS;
    pid_t triager = fuzz->puts_off_triage ? -1 : triager_start(campaign, (double)seconds);
    struct progress progress = progress_start(campaign);
    bool done = afl_watch(&progress, &fuzz->instances, commands, seconds, error);
    fuzz->was_stopped = !seconds || clock_now() < end - CLOSING_SECONDS - 1;
    done = done && summary_print(campaign, &fuzz->instances, &progress.reader.replays,
                                 &fuzz->summary, error);
    live_stats_close(&progress.reader);
    triager_stop(triager);
    fuzz->deadline = seconds ? fmax(end, clock_now() + LEAST_TRIAGE_SECONDS) : 0;
    return done;
}
