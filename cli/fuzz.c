// The `fuzz` verb: does what is missing, checks that the campaign can work, runs afl-fuzz, and
// triages what that found.
#include "base/clock.h"
#include "cli/afl_command.h"
#include "cli/afl_watch.h"
#include "cli/build.h"
#include "cli/instance.h"
#include "cli/intake.h"
#include "cli/learn.h"
#include "cli/supplies.h"
#include "cli/survey.h"
#include "cli/triage.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct fuzz {
    struct options *options;
    const char *name; // Of the instance.
    double start;
    int lock; // On out/, or -1.
    struct campaign campaign;
};

// 0 when there is no limit. However long the build took, afl-fuzz gets a second.
static uint64_t seconds_left(const struct options *options, double spent)
{
    if (!options->seconds)
        return 0;
    uint64_t limit = strtoull(options->seconds, NULL, 10);
    return limit > (uint64_t)spent ? limit - (uint64_t)spent : 1;
}

static void add_each(struct arena *arena, struct words *argv, const char *flag,
                     const struct words *values)
{
    for (size_t i = 0; i < values->count; i++)
        WORDS_ADD(arena, argv, flag, values->items[i]);
}

static void add_given(struct arena *arena, struct words *argv, const char *flag, const char *value)
{
    if (value)
        WORDS_ADD(arena, argv, flag, value);
}

static struct command build_command(struct options *options)
{
    struct arena *arena = &options->arena;
    struct words argv = {0};
    WORDS_ADD(arena, &argv, program_invocation_name, "build", "-o", options->dir);
    add_each(arena, &argv, "-H", &options->headers);
    add_each(arena, &argv, "-l", &options->libraries);
    add_each(arena, &argv, "--pkg", &options->packages);
    add_each(arena, &argv, "--only", &options->only);
    add_each(arena, &argv, "--skip", &options->skip);
    add_given(arena, &argv, "--backend", options->backend);
    add_given(arena, &argv, "--cc", options->compiler);
    add_given(arena, &argv, "--init", options->init);
    if (options->rest.count > 0)
        words_add(arena, &argv, "--");
    words_add_all(arena, &argv, &options->rest);
    return (struct command){.argv = argv};
}

static const char *instance_path(struct fuzz *fuzz, const char *dir)
{
    return arena_format(&fuzz->options->arena, "%s/out/%s", dir, fuzz->name);
}

// Nothing is run or changed, so a build that was asked for is printed too.
static bool print_commands(struct fuzz *fuzz, struct error *error)
{
    struct options *options = fuzz->options;
    struct arena *arena = &options->arena;
    const char *dir = options->dir;
    char current[PATH_MAX];
    struct feedback feedback;
    for (size_t i = 0; i < options->dictionaries.count; i++)
        WORDS_ADD(arena, &options->afl_flags, "-x", options->dictionaries.items[i]);
    if (build_is_requested(options)) {
        if (!build_foresee(options, &feedback, error))
            return false;
        struct command build = build_command(options);
        printf("%s &&\n", afl_command_text(arena, &build));
        if (*dir != '/' && getcwd(current, sizeof current))
            dir = arena_format(arena, "%s/%s", current, dir);
    } else if (campaign_open(&fuzz->campaign, dir, error)) {
        dir = fuzz->campaign.dir;
        feedback = fuzz->campaign.feedback;
    } else {
        return false;
    }
    supplies_print_copies(options, dir);
    struct command command =
        afl_command(options, dir, feedback, instance_path(fuzz, dir), seconds_left(options, 0));
    puts(afl_command_text(arena, &command));
    return true;
}

// A bare afl-fuzz locks only its instance, and needs that lock for itself.
static bool lock(struct fuzz *fuzz, struct error *error)
{
    const char *dir = fuzz->options->dir;
    const char *out = arena_format(&fuzz->options->arena, "%s/out", dir);
    int probe = -1;
    bool is_free = (fuzz->lock >= 0 || instance_lock(out, &fuzz->lock, error)) &&
                   instance_lock(instance_path(fuzz, dir), &probe, error);
    if (probe >= 0)
        close(probe);
    return is_free;
}

// The first lock keeps a running campaign from being rebuilt; the second is for a new folder.
static bool open_campaign(struct fuzz *fuzz, struct error *error)
{
    if (!process_find(&fuzz->options->arena, "afl-fuzz"))
        return error_set(error, "afl-fuzz is not on PATH; install AFL++ (on Debian: afl++)");
    return lock(fuzz, error) && build_if_stale(fuzz->options, error) &&
           campaign_open(&fuzz->campaign, fuzz->options->dir, error) &&
           file_make_folder(fuzz->campaign.out, error) && lock(fuzz, error);
}

static const char *plural(size_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static bool prepare_programs(struct fuzz *fuzz, const char *instance, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    struct intake intake = {0};
    if (!instance_repair(instance, error) || !intake_sort(campaign, &intake, error) ||
        !intake_drop_slow(campaign, &intake, error) ||
        !intake_deliver(campaign, instance, &intake, error))
        return false;
    struct file_list queue = {0};
    instance_queue(instance, &campaign->arena, &queue);
    printf("Took in %zu new program%s from %s/seeds", intake.fresh, plural(intake.fresh, "s"),
           fuzz->options->dir);
    if (intake.packed > 0)
        printf(" (%zu packed from text)", intake.packed);
    printf(".\n");
    if (queue.count > 0)
        printf("Resuming with a queue of %zu.\n", queue.count);
    return survey_check_coverage(campaign->harness, queue.count ? &queue : &intake.seeds, error);
}

static bool print_summary(struct fuzz *fuzz, struct error *error)
{
    struct campaign *campaign = &fuzz->campaign;
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    struct survey survey;
    if (!survey_programs(campaign, &totals.queue, &survey, error))
        return false;
    printf("Reached %u of %u functions and %u of %u edges, with a queue of %zu.\n",
           survey.reached_count, survey.function_total, survey.edges, survey.map.edges,
           totals.queue.count);
    printf("Ran %" PRIu64 " programs in all (%.0f a second), at %.2f%% stability.\n",
           totals.executions, totals.executions_per_second, totals.stability);
    return true;
}

static bool run(struct fuzz *fuzz, struct error *error)
{
    struct options *options = fuzz->options;
    if (!open_campaign(fuzz, error) || !supplies_take(&fuzz->campaign, options, error))
        return false;
    const char *instance = instance_path(fuzz, fuzz->campaign.dir);
    double most = (double)seconds_left(options, 0) / 3;
    if (!learn_pilot(&fuzz->campaign, options, PILOT_RESUME, most, error) ||
        !prepare_programs(fuzz, instance, error))
        return false;

    uint64_t seconds = seconds_left(options, clock_now() - fuzz->start);
    struct command command =
        afl_command(options, fuzz->campaign.dir, fuzz->campaign.feedback, instance, seconds);
    if (seconds)
        printf("Fuzzing for %" PRIu64 " s; Ctrl-C stops sooner.\n", seconds);
    else
        printf("Fuzzing until Ctrl-C.\n");
    return afl_watch(&command, fuzz->campaign.out, seconds, error) && print_summary(fuzz, error);
}

enum exit_status verb_fuzz(struct options *options, struct error *error)
{
    if (!options->dir) {
        error_format(error, "no campaign folder is given; name one, or make one with "
                            "-o DIR -H HEADER -l LIBRARY");
        return EXIT_FAILED;
    }
    struct fuzz fuzz = {
        .options = options,
        .name = afl_command_instance(options, error),
        .start = clock_now(),
        .lock = -1,
    };
    bool done = fuzz.name && (options->dry_run ? print_commands(&fuzz, error) : run(&fuzz, error));
    enum exit_status status = done ? EXIT_DONE : EXIT_FAILED;
    if (done && !options->dry_run)
        status = triage_campaign(&fuzz.campaign, options, true, error);
    if (fuzz.lock >= 0)
        close(fuzz.lock);
    campaign_close(&fuzz.campaign);
    return status;
}
