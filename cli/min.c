// The `min` verb: the smallest program with the same fault, or else with the same coverage.
#include "cli/cli.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "triage/programs/replay.h"

#include <stdio.h>

// The result has the form that the original had.
static bool minimise(struct learner *learner, const struct options *options, struct prog *prog,
                     struct buffer *bytes, struct error *error)
{
    const char *path = options->operands.items[0];
    if (!file_read(path, LIMIT_TEXT_SIZE, bytes, error) ||
        !prog_read(prog, path, bytes->data, bytes->size, error))
        return false;
    bool is_binary = binary_has_magic(bytes->data, bytes->size);
    uint32_t before = prog->count;
    bool faults = replay_minimise(learner, prog);
    if (!learner_works(learner, error))
        return false;
    bytes->size = 0;
    if (!is_binary)
        text_print(prog, bytes);
    if ((is_binary && !binary_encode(prog, bytes, error)) ||
        !file_write(options->output, bytes->data, bytes->size, error))
        return false;
    fprintf(stderr, "From %u statements to %u, with the same %s.\n", before, prog->count,
            faults ? "fault" : "coverage");
    return true;
}

static bool check(struct options *options, struct error *error)
{
    return options->output || error_set(error, "`min` needs -o FILE, for the smaller program");
}

static bool work(struct campaign *campaign, struct options *options, struct error *error)
{
    struct learner *learner = learner_open(campaign->api, campaign->dir, 0, error);
    struct prog prog = {.api = campaign->api};
    struct buffer bytes = {0};
    bool done = learner && minimise(learner, options, &prog, &bytes, error);
    buffer_free(&bytes);
    prog_free(&prog);
    learner_close(learner);
    return done;
}

const struct verb min_verb = {
    .name = "min",
    .need = NEEDS_LIBRARY,
    .summary = "shrink a program, keeping its fault or else its coverage",
    .usage = "DIR PROGRAM -o FILE",
    .example = "work crash.txt -o small.txt",
    .options = "output env allow-read no-sandbox fork",
    .operands = {2, 2},
    .check = check,
    .work = work,
};
