// Learns rules from the library's source.
#include "base/clock.h"
#include "campaign/learn/learn.h"
#include "learn/source/source_rules.h"

#include <stdio.h>

static bool compile_all(struct analysis *analysis, const char *path, struct error *error)
{
    struct compilations list = {0};
    if (!commands_read(&analysis->arena, path, &list, error) ||
        !bitcode_add_all(&analysis->bitcode, &list, NULL, NULL, error))
        return false;
    return analysis->bitcode.count ||
           error_set(error,
                     "no file in %s compiles with clang; build the library first, so that its "
                     "generated headers exist",
                     path);
}

static unsigned count_defined(const struct analysis *analysis, const struct api *api)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < api->function_count; i++)
        count += bitcode_find(&analysis->bitcode, api->functions[i]->name) != NULL;
    return count;
}

static bool conclude(struct campaign *campaign, struct analysis *analysis, double start,
                     struct error *error)
{
    struct learner *learner = learner_open(campaign->api, campaign->dir, 0, error);
    if (!learner)
        return false;
    analysis_run(analysis);
    unsigned taught = source_rules_teach(learner, analysis);
    bool done =
        learner_works(learner, error) &&
        attributes_save(analysis, campaign->api, campaign_path(campaign, "attributes.json"), error);
    learner_close(learner);
    size_t files = analysis->bitcode.count;
    if (done)
        printf("Analysed %zu file%s in %.1f s: %u rule%s from the source of %u of %u functions.\n",
               files, plural(files), clock_now() - start, taught, plural(taught),
               count_defined(analysis, campaign->api), api_count_true_functions(campaign->api));
    return done;
}

bool learn_from_source(struct campaign *campaign, const char *commands,
                       const struct words *attributes, struct error *error)
{
    if (campaign->api->is_cxx)
        return error_set(error, "only the source of a C library's functions can be analysed");
    struct analysis analysis = {0};
    double start = clock_now();
    bool done = true;
    for (size_t i = 0; done && i < attributes->count; i++)
        done = attributes_load(&analysis, attributes->items[i], error);
    done =
        done && compile_all(&analysis, commands, error) &&
        (count_defined(&analysis, campaign->api) ||
         error_set(
             error,
             "the files in %s define none of the API's functions; give the library's own commands",
             commands)) &&
        conclude(campaign, &analysis, start, error);
    analysis_free(&analysis);
    return done;
}
