// `export`: a program as C.
#include "gen/export/export.h"
#include "campaign/campaign.h"
#include "cli/cli.h"

#include <stdio.h>

static bool export_from(struct campaign *campaign, const struct options *options,
                        const struct recipe *recipe, struct error *error)
{
    // Only a driver needs rules, so a mistake in them keeps no program from being exported.
    struct rules *rules = options->driver ? rules_load(campaign->api, campaign->dir, error)
                                          : rules_new(campaign->api);
    if (!rules)
        return false;
    struct export_request request = {.recipe = recipe,
                                     .rules = rules,
                                     .file_name = options->driver ? "driver.c" : "repro.c",
                                     .dir = campaign->dir};
    struct prog prog = {.api = campaign->api};
    struct buffer out = {0};
    bool done =
        prog_load(&prog, options->operands.items[0], error) &&
        (options->driver ? export_driver : export_program)(&prog, &request, &out, error) &&
        (fputs(buffer_text(&out), stdout) >= 0 || error_set(error, "cannot write the C out"));
    buffer_free(&out);
    prog_free(&prog);
    rules_free(rules);
    return done;
}

enum exit_status verb_export(struct options *options, struct error *error)
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, error))
        return EXIT_FAILED;
    struct recipe recipe = {0};
    bool done =
        recipe_load(&recipe, campaign_path(&campaign, "build.json"), error) == RECIPE_LOADED &&
        export_from(&campaign, options, &recipe, error);
    recipe_free(&recipe);
    campaign_close(&campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}
