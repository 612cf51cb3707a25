// The `fuzz` verb, and the commands that it prints in a dry run.
#include "campaign/fuzz/fuzz.h"
#include "campaign/build/build.h"
#include "cli/cli.h"
#include "dict/samples.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static void print_together(struct arena *arena, const struct command *commands, size_t count)
{
    if (count == 1) {
        puts(afl_command_text(arena, commands));
        return;
    }
    puts("{");
    for (size_t i = 0; i < count; i++)
        printf("%s &\n", afl_command_text(arena, &commands[i]));
    puts("wait\n}");
}

static void print_step(struct arena *arena, const struct words *argv)
{
    printf("%s &&\n", words_for_shell(arena, argv));
}

// Nothing is run or changed, so a build that was asked for is printed too.
static bool print_commands(struct fuzz *fuzz, struct options *options, struct error *error)
{
    struct arena *arena = fuzz->arena;
    struct job job = {&fuzz->team, fuzz->dir, .seconds = fuzz->seconds};
    char current[PATH_MAX];
    if (build_is_requested(&fuzz->request)) {
        if (!build_foresee(&fuzz->request, &job.feedback, error))
            return false;
        struct words build = {0};
        WORDS_ADD(arena, &build, program_invocation_name, "build");
        options_spell_build(options, &build);
        print_step(arena, &build);
        if (*job.dir != '/' && getcwd(current, sizeof current))
            job.dir = file_join(arena, current, job.dir);
    } else if (campaign_open(&fuzz->campaign, job.dir, true, error)) {
        job.dir = fuzz->campaign.dir;
        job.feedback = fuzz->campaign.feedback;
    } else {
        return false;
    }
    for (size_t i = 0; i < fuzz->data.count; i++) {
        struct words copy = {0};
        WORDS_ADD(arena, &copy, "cp", "-RL", "--", file_join(arena, fuzz->data.items[i], "."),
                  file_join(arena, job.dir, SAMPLES_FOLDER));
        print_step(arena, &copy);
    }
    for (size_t i = 0; i < fuzz->dictionaries.count; i++)
        WORDS_ADD(arena, &fuzz->afl.flags, "-x", fuzz->dictionaries.items[i]);
    print_together(arena, afl_commands(arena, &fuzz->afl, &job), fuzz->team.names.count);
    return true;
}

// A bug counts, however little the run has done.
static enum exit_status run(struct fuzz *fuzz, struct options *options, struct error *error)
{
    if (options->dry_run)
        return print_commands(fuzz, options, error) ? EXIT_DONE : EXIT_FAILED;
    if (!fuzz_run(fuzz, error))
        return EXIT_FAILED;
    enum exit_status status =
        triage_campaign_until(&fuzz->campaign, options, fuzz->deadline, error);
    if (status == EXIT_DONE &&
        !summary_check(&fuzz->campaign, &fuzz->summary, afl_command_counts_runs(&fuzz->afl), error))
        return EXIT_FAILED;
    return status;
}

static bool check(const struct options *options, struct error *error)
{
    if (!options->dir)
        return error_set(error, "no campaign folder is given; name one, or make one with "
                                "-o DIR -H HEADER -l LIBRARY");
    return triage_check_options(options, error);
}

static enum exit_status verb_fuzz(struct options *options, struct error *error)
{
    struct fuzz fuzz = {
        .arena = &options->arena,
        .dir = options->dir,
        .request = options->request,
        .afl = options->afl,
        .seconds = options->seconds ? MAX_OF(strtoull(options->seconds, NULL, 10), 1) : 0,
        .dictionaries = options->dictionaries,
        .data = options->data,
    };
    if (!afl_command_team(fuzz.arena, &fuzz.afl, &fuzz.team, error))
        return EXIT_FAILED;
    enum exit_status status = run(&fuzz, options, error);
    if (status == EXIT_FAILED)
        fuzz_explain_failure(fuzz.dir, error);
    campaign_close(&fuzz.campaign);
    return status;
}

const struct verb fuzz_verb = {
    .name = "fuzz",
    .summary = "build what is missing, and fuzz or resume under afl-fuzz",
    .usage = "(DIR | -o DIR -H HEADER -l LIBRARY) [OPTION]... [-- COMPILER FLAGS]",
    .example = "-o work -H include/foo.h -l ./libfoo.so -V 60",
    .options = BUILD_OPTIONS
    " seconds jobs seed dictionary data afl dry-run fail-on env allow-read no-sandbox fork",
    .operands = {0, 1},
    .takes_rest = true,
    .check = check,
    .run = verb_fuzz,
};
