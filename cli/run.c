// The `run` verb: replays programs, each in a fresh process.
#include "cli/cli.h"
#include "cli/colour.h"
#include "prog/binary.h"
#include "prog/rules/rules.h"
#include "runner/transcript.h"

#include <stdio.h>

struct replayer {
    struct runner *runner, *silent;
    struct rules *rules;
    struct prog prog;
    struct buffer scratch;
    bool harness_is_gone;
};

static enum exit_status replay(struct replayer *replayer, const char *path, struct error *error)
{
    struct buffer *scratch = &replayer->scratch;
    if (!prog_load(&replayer->prog, path, error))
        return EXIT_FAILED;
    if (!binary_encode(&replayer->prog, scratch, error)) {
        error_format(error, "%s: %s", path, error->text);
        return EXIT_FAILED;
    }
    const struct shared_run *run =
        transcript_run(replayer->runner, replayer->silent, &replayer->prog, replayer->rules, error);
    replayer->harness_is_gone = !run;
    if (!run)
        return EXIT_FAILED;
    if (run->outcome == OUTCOME_REFUSED) {
        error_format(error,
                     "the harness refused %s (%s); if it no longer matches api.json, run `callfuzz "
                     "build` again",
                     path, run->fault.message);
        return EXIT_FAILED;
    }
    scratch->size = 0;
    transcript_print(&replayer->prog, run, scratch);
    fputs(buffer_text(scratch), stdout);
    return run->outcome == OUTCOME_FAULT ? EXIT_FOUND : EXIT_DONE;
}

// One bad file in a folder's worth does not keep the rest from running.
static enum exit_status replay_several(struct replayer *replayer, const struct words *paths,
                                       struct error *error)
{
    enum exit_status worst = EXIT_DONE;
    size_t failures = 0;
    for (size_t i = 0; i < paths->count; i++) {
        printf("%s%s:\n", i ? "\n" : "", paths->items[i]);
        fflush(stdout); // Before anything that the library prints.
        enum exit_status status = replay(replayer, paths->items[i], error);
        if (replayer->harness_is_gone)
            return EXIT_FAILED;
        if (status == EXIT_FAILED) {
            colour_print_error(error->text);
            failures++;
        }
        worst = MAX_OF(worst, status);
    }
    fflush(stdout);
    if (failures)
        error_format(error, "%zu of %zu programs could not be run", failures, paths->count);
    return worst;
}

static enum exit_status verb_run(struct options *options, struct error *error)
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, false, error))
        return EXIT_FAILED;
    struct replayer replayer = {.runner = runner_start(campaign.harness, true, error),
                                .prog = {.api = campaign.api}};
    const struct words *paths = &options->operands;
    enum exit_status status = EXIT_FAILED;
    // They only say what a program has released, so it may run though user.rules has a mistake.
    replayer.rules = rules_load(campaign.api, campaign.dir, &(struct error){0});
    replayer.silent = replayer.runner ? runner_start(campaign.harness, false, error) : NULL;
    if (replayer.silent)
        status = paths->count == 1 ? replay(&replayer, paths->items[0], error)
                                   : replay_several(&replayer, paths, error);
    runner_stop(replayer.silent);
    runner_stop(replayer.runner);
    rules_free(replayer.rules);
    buffer_free(&replayer.scratch);
    prog_free(&replayer.prog);
    campaign_close(&campaign);
    return status;
}

const struct verb run_verb = {
    .name = "run",
    .need = NEEDS_LIBRARY,
    .summary = "replay programs, printing each call's arguments and result",
    .usage = "DIR PROGRAM...",
    .example = "work work/out/default/crashes/id:000000*",
    .options = "env allow-read no-sandbox",
    .operands = {2, SIZE_MAX},
    .skips_folders = true,
    .run = verb_run,
};
