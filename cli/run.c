// `run`: replays programs, each in a fresh process.
#include "cli/campaign.h"
#include "cli/cli.h"
#include "cli/trace.h"
#include "learn/runner.h"
#include "prog/binary.h"

#include <stdio.h>

enum {
    RUN_TIMEOUT_MS = 2000,
};

static enum exit_status replay(struct runner *runner, struct prog *prog, const char *path,
                               struct buffer *scratch, struct error *error)
{
    if (!prog_load(prog, path, error) || !binary_encode(prog, scratch, error))
        return EXIT_FAILED;
    const struct shared_run *run = runner_run(runner, scratch->data, scratch->size,
                                              RUN_OBSERVE | RUN_FRESH, RUN_TIMEOUT_MS, error);
    if (!run)
        return EXIT_FAILED;
    if (run->outcome == OUTCOME_REFUSED) {
        error_format(
            error,
            "the harness refused %s, so it does not match api.json; run `callfuzz build` again",
            path);
        return EXIT_FAILED;
    }
    scratch->size = 0;
    trace_print(prog, run, scratch);
    fputs(buffer_text(scratch), stdout);
    return run->outcome == OUTCOME_FAULT ? EXIT_FOUND : EXIT_DONE;
}

enum exit_status verb_run(struct options *options, struct error *error)
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, error))
        return EXIT_FAILED;
    struct runner *runner = runner_start(campaign.harness, true, error);
    struct prog prog = {.api = campaign.api};
    struct buffer scratch = {0};
    enum exit_status worst = runner ? EXIT_DONE : EXIT_FAILED;
    for (size_t i = 0; worst != EXIT_FAILED && i < options->operands.count; i++) {
        if (options->operands.count > 1)
            printf("%s%s:\n", i ? "\n" : "", options->operands.items[i]);
        fflush(stdout); // Before anything that the library prints.
        enum exit_status status =
            replay(runner, &prog, options->operands.items[i], &scratch, error);
        worst = MAX_OF(worst, status);
    }
    if (runner)
        runner_stop(runner);
    buffer_free(&scratch);
    prog_free(&prog);
    campaign_close(&campaign);
    return worst;
}
