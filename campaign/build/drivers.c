// Builds a campaign of drivers from a project's unit tests.
#include "base/clock.h"
#include "campaign/build/build.h"
#include "campaign/build/stage.h"
#include "campaign/lock.h"
#include "dict/dictionary.h"
#include "drivers/build/baseline.h"
#include "drivers/build/compile.h"
#include "drivers/build/renew.h"

#include <string.h>
#include <unistd.h>

static bool check_libraries(const struct libraries *libraries, struct error *error)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (libraries->items[i].is_tested && !(libraries->items[i].binary.uses & USES_AFL))
            return error_set(
                error,
                "%s would give no coverage; compile it with afl-clang-fast or afl-clang-fast++, "
                "or if it is only a dependency, name it after --",
                libraries->items[i].binary.path);
    return true;
}

static bool make_drivers(struct synthesis *synthesis, struct driver_build *build,
                         struct test_project *project, struct error *error)
{
    struct suite *suite = &synthesis->suite;
    struct callees callees = {&build->libraries, &build->recipe.request.headers,
                              &project->analysis};
    struct discovery discovery = {.suite = suite, .callees = &callees};
    suite->sanitizers = build->libraries.uses & USES_ASAN;
    fprintf(stderr, "Analysing the library and the tests.\n");
    bool done = project_open(project, synthesis->commands, &synthesis->sources, error);
    for (size_t i = 0; done && i < suite->source_count; i++)
        done = discover_tests(&discovery, i, error);
    table_free(&discovery.defined);
    if (!done)
        return false;
    if (suite->test_count == 0)
        return error_set(error,
                         "the sources have no test of gtest, Boost.Test or TCT; for tests of other "
                         "kinds, see 'callfuzz record --help'");
    fprintf(stderr, "Compiling %zu test%s.\n", suite->test_count, plural(suite->test_count));
    double start = clock_now(), linking = 0;
    if (!compile_suite(build, project, error))
        return false;
    synthesis->building = clock_now() - start;
    fprintf(stderr, "Running each on its own constants.\n");
    done = baseline_run(build, project, discovery.drafts, &linking, error);
    synthesis->building += linking;
    return done;
}

static bool write_dictionary(struct driver_build *build, struct error *error)
{
    struct api *api = api_new(sizeof(void *));
    bool written = dictionary_write(api, &build->recipe.libraries,
                                    file_join(&api->arena, build->dir, DICTIONARY_OWN), error);
    api_free(api);
    return written;
}

// Those of an earlier run give way. Any that the user has added stay.
static bool deliver_seeds(struct stage *stage, struct error *error)
{
    struct arena *arena = &stage->arena;
    const char *folder = file_join(arena, stage->dir, "seeds");
    struct file_list old = {0}, made = {0};
    file_list(file_join(arena, stage->dir, "gen/seeds"), arena, &old);
    file_list(file_join(arena, stage->folder, "gen/seeds"), arena, &made);
    for (size_t i = 0; i < old.count; i++)
        unlink(file_join(arena, folder, file_name(old.paths[i])));
    bool done = file_make_folder(folder, error);
    for (size_t i = 0; done && i < made.count; i++)
        done = file_copy(made.paths[i], file_join(arena, folder, file_name(made.paths[i])), error);
    return done;
}

static bool install(struct stage *stage, struct driver_build *build, struct error *error)
{
    build->recipe.dir = stage->dir;
    return suite_save(build->suite, file_join(&stage->arena, stage->folder, SUITE_FILE), error) &&
           driver_build_save_recipe(build, stage->folder, error) &&
           write_dictionary(build, error) && compile_write_script(build, error) &&
           stage_install(stage, "gen lib",
                         SUITE_FILE " " DICTIONARY_OWN " build.sh mutator.so harness", error);
}

static bool check_kept(struct synthesis *synthesis, struct driver_build *build, struct error *error)
{
    struct suite *suite = &synthesis->suite;
    synthesis->has_run = true;
    bool lacks_symbols = false;
    for (size_t i = 0; i < suite->test_count; i++)
        lacks_symbols |= strstr(suite->tests[i].reason, "fails on its own") != NULL;
    if (lacks_symbols && build->missing.count)
        synthesis->warning = arena_format(&suite->arena, "%s", driver_build_missing_text(build));
    return suite_count_kept(suite) > 0 ||
           error_set(error, "none of the %zu tests makes a driver, for the reasons above",
                     suite->test_count);
}

bool build_drivers(const char *dir, struct synthesis *synthesis, struct error *error)
{
    if (!lock_output(dir, error))
        return false;
    struct stage stage;
    bool done = stage_open(&stage, dir, error);
    struct driver_build build = {
        .suite = &synthesis->suite,
        .runtime = done ? campaign_find_runtime(&stage.arena, error) : NULL,
        .dir = stage.folder,
        .recipe.request = synthesis->request,
    };
    struct test_project project = {
        .suite = build.suite, .recipe = &build.recipe, .libraries = &build.libraries};
    done = build.runtime && driver_build_open(&build, error) &&
           check_libraries(&build.libraries, error) &&
           make_drivers(synthesis, &build, &project, error) && check_kept(synthesis, &build, error);
    build.recipe.headers = build.suite->included;
    done = done && deliver_seeds(&stage, error) && install(&stage, &build, error);
    project_free(&project);
    driver_build_free(&build);
    stage_close(&stage);
    return done;
}

bool build_drivers_again(const char *dir, const struct recipe *last, struct error *error)
{
    struct suite suite = {0};
    struct stage stage;
    struct driver_build build = {.suite = &suite, .dir = last->dir};
    bool done = stage_open(&stage, dir, error) &&
                suite_load(&suite, file_join(&stage.arena, last->dir, SUITE_FILE), error) &&
                (build.runtime = campaign_find_runtime(&stage.arena, error)) &&
                driver_build_reopen(&build, NULL, NULL, error) &&
                check_libraries(&build.libraries, error);
    build.dir = stage.folder;
    build.recipe.headers = last->headers;
    done = done && renew_suite(&build, last, error) && install(&stage, &build, error);
    driver_build_free(&build);
    suite_free(&suite);
    stage_close(&stage);
    return done;
}
