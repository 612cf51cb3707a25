#include "campaign/relink.h"

#include "gen/request.h"

// The campaign's request, but for the libraries and the added flags. `found` gets the flags that
// its headers proved to need.
static bool make_request(struct campaign *campaign, const struct request *request,
                         struct recipe *recipe, struct words *found, struct error *error)
{
    if (recipe_load(recipe, campaign_path(campaign, "build.json"), error) != RECIPE_LOADED)
        return false;
    if (recipe->target)
        return error_set(
            error,
            "this verb cannot run a build for %s; copy the queue into a campaign for this machine",
            recipe->target);
    // The other build may need Clang's runtimes, whatever compiled the campaign's harness.
    if (recipe_is_traced(recipe))
        recipe->request.compiler = NULL;
    *found = recipe->compile_flags;
    *recipe = (struct recipe){
        .arena = recipe->arena, .request = recipe->request, .cxx_standard = recipe->cxx_standard};
    recipe->request.libraries = request->libraries;
    words_add_all(&recipe->arena, &recipe->request.flags, &request->flags);
    request_make_absolute(&recipe->arena, &recipe->request);
    return true;
}

bool relink_open(struct relink *relink, struct campaign *campaign, const struct request *request,
                 const char *folder, struct error *error)
{
    struct recipe *recipe = &relink->recipe;
    struct words names = {0}, found = {0};
    relink->job = (struct link_job){
        .arena = &recipe->arena,
        .recipe = recipe,
        .compiler = &relink->compiler,
        .libraries = &relink->libraries,
        .runtime = campaign_find_runtime(&campaign->arena, error),
        .sources = campaign_path(campaign, "gen"),
        .folder = folder,
    };
    if (!relink->job.runtime || !make_request(campaign, request, recipe, &found, error) ||
        !request_resolve(recipe, &names, error) ||
        !compiler_open(&recipe->arena, recipe->request.compiler, &relink->compiler, error) ||
        !libraries_load(&relink->libraries, &relink->compiler, &names, &recipe->link_flags, error))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (words_match(found.items[i], "-[DI]?*"))
            words_add_once(&recipe->arena, &recipe->compile_flags, found.items[i]);
    for (uint32_t i = 0; i < campaign->api->function_count; i++) {
        const struct function *function = campaign->api->functions[i];
        if (!function->is_inline && !function->macro && !function->code &&
            !libraries_defining(&relink->libraries, function->name))
            words_add(&campaign->arena, &relink->missing, function->name);
    }
    return true;
}

bool relink_link(struct relink *relink, const char **messages, struct error *error)
{
    return link_prepare(&relink->job, error) &&
           link_harness(&relink->job, messages, error) == LINK_DONE;
}

void relink_close(struct relink *relink)
{
    libraries_free(&relink->libraries);
    recipe_free(&relink->recipe);
}
