#include "campaign/campaign.h"

#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "gen/backends/backend.h"
#include "gen/path.h"
#include "prog/rules/rules.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_SEEDS = 8, // In folders; a link may make a loop.
};

const char *campaign_path(struct campaign *campaign, const char *name)
{
    return file_join(&campaign->arena, campaign->dir, name);
}

static void read_recipe(struct campaign *campaign)
{
    struct recipe recipe = {0};
    recipe_load(&recipe, campaign_path(campaign, "build.json"), NULL);
    campaign->feedback =
        (struct feedback){.backend = backend_of_campaign(&campaign->arena, campaign->dir)->name,
                          .wants_cmplog = recipe.cmplog && !campaign->kind->has_api};
    campaign->is_foreign = recipe.target != NULL;
    recipe_free(&recipe);
}

static bool load(struct campaign *campaign, const char *dir, struct error *error)
{
    char absolute[PATH_MAX];
    if (!realpath(dir, absolute))
        return error_set(error,
                         "cannot open the campaign folder %s: %s; make one with 'callfuzz build'",
                         dir, strerror(errno));
    campaign->dir = arena_format(&campaign->arena, "%s", absolute);
    campaign->harness = campaign_path(campaign, "harness");
    campaign->seeds = campaign_path(campaign, "seeds");
    campaign->out = campaign_path(campaign, "out");
    read_recipe(campaign);
    return campaign->kind->load(campaign, dir, error);
}

bool campaign_open(struct campaign *campaign, const char *dir, bool takes_drivers,
                   struct error *error)
{
    *campaign = (struct campaign){.kind = campaign_kind_of(dir)};
    if (!takes_drivers && !campaign->kind->has_api)
        return error_set(
            error,
            "%s holds drivers, which have no programs or rules; use fuzz, status, cov, "
            "triage or report, or replay an input with %s/harness FILE",
            dir, dir);
    if (load(campaign, dir, error))
        return true;
    campaign_close(campaign);
    return false;
}

void campaign_close(struct campaign *campaign)
{
    api_free(campaign->api);
    if (campaign->suite)
        suite_free(campaign->suite);
    arena_free(&campaign->arena);
    *campaign = (struct campaign){0};
}

bool campaign_load_rules(struct campaign *campaign, struct rules **rules, struct error *error)
{
    *rules = campaign->kind->has_api ? rules_load(campaign->api, campaign->dir, error) : NULL;
    return *rules || !campaign->kind->has_api;
}

const char *campaign_find_runtime(struct arena *arena, struct error *error)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) {
        error_format(error, "cannot find this program's own file: %s; mount /proc",
                     strerror(errno));
        return NULL;
    }
    int length = (int)(file_name(program) - program);
    const char *beside = arena_format(arena, "%.*sruntime", length, program);
    const char *installed = arena_format(arena, "%.*s../lib/callfuzz", length, program);
    if (file_exists(file_join(arena, beside, "thunk.h")))
        return beside;
    if (file_exists(file_join(arena, installed, "thunk.h")))
        return installed;
    error_format(error, "the runtime files are in neither %s nor %s; run 'make' again", beside,
                 installed);
    return NULL;
}

static void list_seeds(const char *folder, unsigned depth, struct arena *arena,
                       struct file_list *list)
{
    struct file_list entries = {0};
    file_list(folder, arena, &entries);
    for (size_t i = 0; i < entries.count; i++)
        if (path_is_file(entries.paths[i]))
            ARENA_PUSH(arena, list->paths, list->count, entries.paths[i]);
        else if (depth < DEEPEST_SEEDS)
            list_seeds(entries.paths[i], depth + 1, arena, list);
}

bool campaign_list_inputs(struct campaign *campaign, struct file_list *inputs, struct error *error)
{
    if (!instance_check_readable(campaign->out, error))
        return false;
    *inputs = instance_totals(campaign->out, &campaign->arena).queue;
    list_seeds(campaign->seeds, 0, &campaign->arena, inputs);
    return true;
}
