// The `triage` verb.
#include "campaign/learn/learn.h"
#include "cli/account.h"

#define PILOT_SECONDS 30.0

static enum exit_status verb_triage(struct options *options, struct error *error)
{
    struct campaign campaign = {0};
    json_t *list = options->json ? json_array() : NULL;
    enum exit_status status =
        learn_prepare(options->dir, &campaign, PILOT_SECONDS, true, error)
            ? account_give(&campaign, options, (struct closing){.list = list}, error)
            : EXIT_FAILED;
    json_decref(list);
    campaign_close(&campaign);
    return status;
}

const struct verb triage_verb = {
    .name = "triage",
    .need = NEEDS_LIBRARY,
    .summary = "turn faults into findings, each with a verdict and a reproducer",
    .usage = "DIR [PROGRAM]... [--json]",
    .example = "work",
    .options = "json fail-on known sarif env allow-read no-sandbox fork",
    .operands = {1, SIZE_MAX},
    .runs_tools = true,
    .check = account_check_options,
    .run = verb_triage,
};
