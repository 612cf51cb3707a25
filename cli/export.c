// The `export` verb: a program as C.
#include "gen/export/export.h"
#include "campaign/campaign.h"
#include "cli/cli.h"

#include <stdio.h>

static bool export(struct campaign *campaign, struct options *options, struct error *error)
{
    // Only a driver needs rules, so a mistake in them keeps no program from being exported.
    struct rules *rules = options->driver ? rules_load(campaign->api, campaign->dir, error)
                                          : rules_new(campaign->api);
    struct recipe recipe = {0};
    struct export_request request = {.recipe = &recipe, .rules = rules, .dir = campaign->dir};
    struct prog prog = {.api = campaign->api};
    struct buffer out = {0};
    bool done = recipe_load(&recipe, campaign_path(campaign, "build.json"), error) == RECIPE_LOADED;
    request.file_name =
        recipe_source_name(&recipe.arena, &recipe, options->driver ? "driver" : "repro");
    done = done && rules && prog_load(&prog, options->operands.items[0], error) &&
           (options->driver ? export_driver : export_program)(&prog, &request, &out, error) &&
           (fputs(buffer_text(&out), stdout) >= 0 || error_set(error, "cannot write the C out"));
    buffer_free(&out);
    prog_free(&prog);
    rules_free(rules);
    recipe_free(&recipe);
    return done;
}

const struct verb export_verb = {
    .name = "export",
    .need = PREFERS_LIBRARY,
    .summary = "print a program as C, or as a stand-alone fuzz driver",
    .usage = "DIR PROGRAM [--driver]",
    .example = "work work/seeds/first-foo_parse > repro.c",
    .options = "driver",
    .operands = {2, 2},
    .skips_folders = true,
    .work = export,
};
