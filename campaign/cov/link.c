// Links a second harness, with a build of the library that counts lines.
// The campaign's own thunks are compiled again, so both harnesses take the same programs, and a
// library that lacks one of their functions does not link.
#include "base/warning.h"
#include "campaign/cov/cov.h"
#include "campaign/kind.h"
#include "drivers/build/driver_build.h"
#include "gen/request.h"

#include <stdlib.h>
#include <string.h>

// Says whether a file maps counters to lines, and notes which Clang it names as its compiler.
static bool examine_file(const char *path, unsigned *version)
{
    static const char section[] = "__llvm_covmap", compiler[] = "clang version ";
    struct buffer contents = {0};
    file_read(path, SIZE_MAX / 2, &contents, NULL);
    const char *bytes = buffer_text(&contents);
    bool has_mapping = memmem(bytes, contents.size, section, sizeof section) != NULL;
    const char *name = memmem(bytes, contents.size, compiler, strlen(compiler));
    if (has_mapping && name)
        *version = MAX_OF(*version, (unsigned)strtoul(name + strlen(compiler), NULL, 10));
    buffer_free(&contents);
    return has_mapping;
}

static bool examine_libraries(struct cov *cov, const struct libraries *libraries,
                              struct error *error)
{
    struct arena *arena = &cov->campaign->arena;
    for (size_t i = 0; i < libraries->count; i++) {
        const struct binary *binary = &libraries->items[i].binary;
        if (!libraries->items[i].is_tested)
            continue;
        bool has_mapping = examine_file(binary->path, &cov->llvm_version);
        for (size_t j = 0; j < binary->members.count; j++)
            has_mapping |= examine_file(binary->members.items[j], &cov->llvm_version);
        if (!has_mapping)
            return error_set(error,
                             "%s is not a coverage build; compile and link it with clang "
                             "-fprofile-instr-generate -fcoverage-mapping, or if it is only a "
                             "dependency, name it after --",
                             binary->path);
        words_add(arena, &cov->libraries, arena_format(arena, "%s", binary->path));
    }
    return true;
}

static const char *missing_function(const struct api *api, const struct libraries *libraries)
{
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        if (!function->is_inline && !function->macro &&
            !libraries_defining(libraries, function->name))
            return function->name;
    }
    return NULL;
}

static bool link_or_explain(const struct link_job *job, const struct api *api, struct error *error)
{
    const char *messages = "";
    if (!link_prepare(job, error))
        return false;
    if (link_harness(job, &messages, error) == LINK_DONE)
        return true;
    const char *missing = missing_function(api, job->libraries);
    if (missing && strstr(messages, missing))
        error_format(error,
                     "the coverage build is not the library that was fuzzed, as it does not "
                     "define %s; build the same sources with the same options, and give one -l "
                     "for each of the campaign's libraries",
                     missing);
    return false;
}

// The campaign's request, but for the libraries and the added flags.
static bool make_request(struct campaign *campaign, const struct request *request,
                         struct recipe *recipe, struct error *error)
{
    if (recipe_load(recipe, campaign_path(campaign, "build.json"), error) != RECIPE_LOADED)
        return false;
    if (recipe->target)
        return error_set(
            error, "cov cannot run a build for %s; copy the queue into a campaign for this machine",
            recipe->target);
    // Clang's profile runtime is needed, whatever compiled the campaign's harness.
    if (recipe_is_traced(recipe))
        recipe->request.compiler = NULL;
    *recipe = (struct recipe){.arena = recipe->arena, .request = recipe->request};
    recipe->request.libraries = request->libraries;
    words_add_all(&recipe->arena, &recipe->request.flags, &request->flags);
    request_make_absolute(&recipe->arena, &recipe->request);
    return true;
}

bool cov_link_drivers(struct cov *cov, struct error *error)
{
    struct driver_build drivers = {.suite = cov->campaign->suite, .dir = cov->campaign->dir};
    bool linked =
        driver_build_reopen(&drivers, &cov->request.libraries, &cov->request.flags, error) &&
        examine_libraries(cov, &drivers.libraries, error) &&
        driver_build_link(&drivers, cov->folder, NULL, error);
    if (linked && drivers.missing.count)
        warning_print("%s", driver_build_missing_text(&drivers));
    driver_build_free(&drivers);
    return linked;
}

bool cov_link_programs(struct cov *cov, struct error *error)
{
    struct campaign *campaign = cov->campaign;
    struct recipe recipe = {0};
    struct compiler compiler = {0};
    struct libraries libraries = {0};
    struct link_job job = {
        .arena = &recipe.arena,
        .recipe = &recipe,
        .compiler = &compiler,
        .libraries = &libraries,
        .runtime = campaign_find_runtime(&campaign->arena, error),
        .sources = campaign_path(campaign, "gen"),
        .folder = cov->folder,
    };
    struct words names = {0};
    bool linked = job.runtime && make_request(campaign, &cov->request, &recipe, error) &&
                  request_resolve(&recipe, &names, error) &&
                  compiler_open(job.arena, recipe.request.compiler, &compiler, error) &&
                  libraries_load(&libraries, &compiler, &names, &recipe.link_flags, error) &&
                  examine_libraries(cov, &libraries, error) &&
                  link_or_explain(&job, campaign->api, error);
    libraries_free(&libraries);
    recipe_free(&recipe);
    return linked;
}
