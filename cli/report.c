// The `report` verb.
#include "report/report.h"
#include "cli/cli.h"

static bool report(struct campaign *campaign, struct options *options, struct error *error)
{
    (void)options;
    const char *path = campaign_path(campaign, "report.html");
    if (!report_write(campaign, path, error))
        return false;
    puts(path);
    return true;
}

const struct verb report_verb = {
    .name = "report",
    .need = PREFERS_LIBRARY,
    .summary = "write DIR/report.html: findings, coverage over time, and every function",
    .usage = "DIR",
    .example = "work",
    .options = "env allow-read no-sandbox",
    .operands = {1, 1},
    .work = report,
    .takes_drivers = true,
};
