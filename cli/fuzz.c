// The `fuzz` verb, and the commands that it prints in a dry run.
#include "campaign/fuzz/fuzz.h"
#include "base/json_file.h"
#include "campaign/aim/changes.h"
#include "campaign/build/build.h"
#include "campaign/cov/cov.h"
#include "campaign/kind.h"
#include "campaign/project/rounds.h"
#include "cli/account.h"
#include "cli/cli.h"
#include "dict/samples.h"
#include "report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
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

static json_t *summary_json(const struct fuzz *fuzz, json_t *findings)
{
    const struct measurement *measured = &fuzz->summary.measured;
    return json_pack("{sO s{si si} sI sI}", "findings", findings, "functions", "total",
                     (int)measured->function_total, "reached", (int)measured->reached_count,
                     "executions", (json_int_t)fuzz->summary.executions, "queue",
                     (json_int_t)fuzz->summary.queued);
}

// Both are optional, unless it is room that they lack. A change is to be judged soon, so it gets no
// build for coverage.
static void close_project(struct setup *setup, struct fuzz *fuzz, json_t *all)
{
    struct campaign *campaign = &fuzz->campaign;
    const struct request *build = fuzz->revision ? NULL : setup_try(setup, VARIANT_COVERAGE);
    struct cov cov = {campaign, .request = build ? *build : fuzz->request};
    const char *path = campaign_path(campaign, "report.html");
    struct error error;
    if (build && cov_measure(&cov, fuzz->dir, &error)) {
        printf("Covered %s of the lines and %s of the branches.\n",
               cov_count_share(cov.counts.all.lines, fuzz->arena),
               cov_count_share(cov.counts.all.branches, fuzz->arena));
        json_object_set_new(all, "coverage", cov_counts_to_json(&cov.counts));
    } else if (build) {
        setup_do_without(setup, "coverage is not measured: ", &error);
    }
    if (!report_write(campaign, path, &error)) {
        setup_do_without(setup, "there is no report: ", &error);
        return;
    }
    printf("The report is %s\n", path);
    json_object_set_new(all, "report", json_from_text(path));
}

// A bug counts, however little the run has done. `setup` may be NULL.
static enum exit_status conclude(struct fuzz *fuzz, struct setup *setup, struct options *options,
                                 struct error *error)
{
    json_t *findings = json_array(), *all = summary_json(fuzz, findings);
    struct error lack;
    bool has_fuzzed =
        summary_check(&fuzz->campaign, &fuzz->summary, afl_command_counts_runs(&fuzz->afl), &lack);
    enum exit_status status = account_give(
        &fuzz->campaign, options,
        (struct closing){fuzz->deadline, findings, !has_fuzzed, .is_brief = true}, error);
    if (status == EXIT_DONE && !has_fuzzed) {
        *error = lack;
        status = EXIT_FAILED;
    }
    if (setup)
        close_project(setup, fuzz, all);
    if (status == EXIT_DONE && setup && setup->has_lacked_room) {
        error_format(error, "a step is left out, as the warning above says: %s", strerror(ENOSPC));
        status = EXIT_FAILED;
    }
    output_restore();
    if (options->json)
        output_print_json(json_incref(all));
    json_decref(all);
    json_decref(findings);
    return status;
}

static bool find_changes(struct fuzz *fuzz, const char *folder, struct error *error)
{
    return !fuzz->revision ||
           changes_find(fuzz->arena, folder, fuzz->revision, fuzz->dir, &fuzz->changes, error);
}

// A wrong revision should not show only after a new project's builds.
static bool set_up(struct setup *setup, struct fuzz *fuzz, const struct options *options,
                   struct error *error)
{
    if (!options->project)
        return setup_resume(setup, fuzz->dir, error) &&
               find_changes(fuzz, setup->project.folder, error);
    return find_changes(fuzz, options->project, error) &&
           setup_begin(setup, fuzz->dir, options->project, &options->configure, &options->request,
                       error);
}

static enum exit_status run(struct fuzz *fuzz, struct options *options, struct error *error)
{
    if (options->dry_run)
        return print_commands(fuzz, options, error) ? EXIT_DONE : EXIT_FAILED;
    if (options->json && !output_divert(error))
        return EXIT_FAILED;
    struct setup setup = {.project.arena = fuzz->arena};
    bool is_project = options->project || project_is_of(fuzz->dir);
    bool has_run = is_project
                       ? set_up(&setup, fuzz, options, error) && rounds_run(&setup, fuzz, error)
                       : find_changes(fuzz, ".", error) && fuzz_run(fuzz, error);
    return has_run ? conclude(fuzz, is_project ? &setup : NULL, options, error) : EXIT_FAILED;
}

static bool check_project(const struct options *options, struct error *error)
{
    const struct request *request = &options->request;
    if (!options->project && project_is_of(options->dir) && build_is_requested(request))
        return error_set(
            error, "%s is the campaign of a project; to change how it is built, give --project too",
            options->dir);
    if (!options->project)
        return !options->configure.count || error_set(error, "--configure needs --project");
    return !(request->libraries.count || request->packages.count || request->backend ||
             request->compiler) ||
           error_set(error,
                     "--project builds the library itself, so leave out -l, --pkg, --backend "
                     "and --cc");
}

static bool check(struct options *options, struct error *error)
{
    if (!options->dir)
        return error_set(error, "no campaign folder is given; name one, or make one with "
                                "-o DIR -H HEADER -l LIBRARY, or -o DIR --project FOLDER");
    if (options->dry_run && (options->project || options->revision || options->json))
        return error_set(error, "--dry-run does not go with --project, --changed or --json");
    if (options->revision && !campaign_kind_of(options->dir)->has_api)
        return error_set(error, "--changed is for programs, and not for drivers");
    return check_project(options, error) && account_check_options(options, error);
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
        .revision = options->revision,
    };
    if (!afl_command_team(fuzz.arena, &fuzz.afl, &fuzz.team, error))
        return EXIT_FAILED;
    enum exit_status status = run(&fuzz, options, error);
    output_restore();
    campaign_close(&fuzz.campaign);
    return status;
}

const struct verb fuzz_verb = {
    .name = "fuzz",
    .summary = "build what is missing, and fuzz or resume under afl-fuzz",
    .usage = "(DIR | -o DIR -H HEADER -l LIBRARY | -o DIR --project FOLDER) [OPTION]... [-- "
             "COMPILER FLAGS]",
    .example = "-o work -H include/foo.h -l ./libfoo.so -V 60",
    .options = BUILD_OPTIONS " project configure changed seconds jobs seed dictionary data afl "
                             "dry-run json fail-on known sarif"
                             " env allow-read no-sandbox fork",
    .operands = {0, 1},
    .runs_tools = true,
    .takes_rest = true,
    .check = check,
    .run = verb_fuzz,
};
