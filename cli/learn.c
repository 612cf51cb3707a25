// The `learn` verb.
#include "campaign/learn/learn.h"
#include "campaign/lock.h"
#include "cli/cli.h"

static bool learn(struct campaign *campaign, struct options *options, struct error *error)
{
    // A campaign that is running would write its own rules over these.
    if (!file_make_folder(campaign->out, error) || !lock_output(campaign->dir, error))
        return false;
    if (!options->commands && options->attributes.count)
        return error_set(error, "--attributes is for the source analysis, so give -p too");
    return (!options->commands ||
            learn_from_source(campaign, options->commands, &options->attributes, error)) &&
           learn_pilot(campaign, options->afl.seed, PILOT_AFRESH, 0, error);
}

const struct verb learn_verb = {
    .name = "learn",
    .need = NEEDS_LIBRARY,
    .summary = "visit every function, learn its rules, and leave seeds",
    .usage = "DIR [-p compile_commands.json] [-s SEED]",
    .example = "work -p build/compile_commands.json",
    .options = "commands attributes seed env allow-read no-sandbox fork",
    .operands = {1, 1},
    .work = learn,
};
