// The `drivers` verb.
#include "cli/drivers.h"

#include "base/clock.h"
#include "base/warning.h"
#include "campaign/afl/instance.h"
#include "campaign/build/stage.h"
#include "campaign/lock.h"
#include "cli/cli.h"
#include "dict/dictionary.h"
#include "drivers/build/baseline.h"
#include "drivers/build/compile.h"
#include "drivers/build/renew.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct synthesis {
    struct options *options;
    struct stage stage;
    struct suite suite;
    struct driver_build build;
    struct project project;
    double building; // Seconds.
};

static bool check_options(const struct options *options, enum check_mode *checks,
                          struct error *error)
{
    const char *mode = options->assertions ? options->assertions : suite_check_names[CHECKS_END];
    for (*checks = CHECKS_END;
         *checks <= CHECKS_NULL && strcmp(suite_check_names[*checks], mode) != 0;)
        ++*checks;
    if (*checks > CHECKS_NULL)
        return error_set(error, "--assertions takes end, ignore or null, and not '%s'", mode);
    if (!options->dir)
        return error_set(error, "no campaign folder is given; name one with -o");
    if (!options->commands)
        return error_set(error,
                         "give -p the project's compile_commands.json, which `bear -- make` or "
                         "CMake's CMAKE_EXPORT_COMPILE_COMMANDS makes");
    char *model = memory_format("%s/api.json", options->dir);
    bool is_free = !file_exists(model);
    free(model);
    return is_free ||
           error_set(error, "%s is a campaign of programs; give -o another folder", options->dir);
}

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

static bool make_drivers(struct synthesis *synthesis, struct error *error)
{
    struct driver_build *build = &synthesis->build;
    struct suite *suite = &synthesis->suite;
    struct callees callees = {&build->libraries, &build->recipe.request.headers,
                              &synthesis->project.analysis};
    struct discovery discovery = {.suite = suite, .callees = &callees};
    suite->sanitizers = build->libraries.uses & USES_ASAN;
    fprintf(stderr, "Analysing the library and the tests.\n");
    bool done = project_open(&synthesis->project, synthesis->options->commands,
                             &synthesis->options->operands, error);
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
    if (!compile_suite(build, &synthesis->project, error))
        return false;
    synthesis->building = clock_now() - start;
    fprintf(stderr, "Running each on its own constants.\n");
    done = baseline_suite(build, &synthesis->project, discovery.drafts, &linking, error);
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

static bool conclude(struct synthesis *synthesis, double start, struct error *error)
{
    const struct suite *suite = &synthesis->suite;
    size_t kept = suite_count_kept(suite);
    drivers_print_left_out(suite);
    bool lacks_symbols = false;
    for (size_t i = 0; i < suite->test_count; i++)
        lacks_symbols |= strstr(suite->tests[i].reason, "fails on its own") != NULL;
    if (lacks_symbols && synthesis->build.missing.count)
        warning_print("%s", driver_build_missing_text(&synthesis->build));
    if (kept == 0)
        return error_set(error, "none of the %zu tests makes a driver, for the reasons above",
                         suite->test_count);
    synthesis->build.recipe.headers = suite->included;
    if (!deliver_seeds(&synthesis->stage, error) ||
        !install(&synthesis->stage, &synthesis->build, error))
        return false;
    printf("%sMade drivers of %zu of %zu tests in %s.\n", kept < suite->test_count ? "\n" : "",
           kept, suite->test_count, synthesis->options->dir);
    printf("Analysis took %.1f s, and compiling %.1f s.\n",
           clock_now() - start - synthesis->building, synthesis->building);
    return true;
}

static enum exit_status verb_drivers(struct options *options, struct error *error)
{
    struct synthesis synthesis = {.options = options};
    struct driver_build *build = &synthesis.build;
    double start = clock_now();
    if (!check_options(options, &synthesis.suite.checks, error) ||
        !lock_output(options->dir, error))
        return EXIT_FAILED;
    bool done = stage_open(&synthesis.stage, options->dir, error);
    *build = (struct driver_build){
        .suite = &synthesis.suite,
        .runtime = done ? campaign_find_runtime(&options->arena, error) : NULL,
        .dir = synthesis.stage.folder,
        .recipe.request = {.headers = options->headers,
                           .libraries = options->libraries,
                           .flags = options->rest},
    };
    synthesis.project = (struct project){
        .suite = &synthesis.suite, .recipe = &build->recipe, .libraries = &build->libraries};
    done = build->runtime && driver_build_open(build, error) &&
           check_libraries(&build->libraries, error) && make_drivers(&synthesis, error) &&
           conclude(&synthesis, start, error);
    project_free(&synthesis.project);
    driver_build_free(build);
    suite_free(&synthesis.suite);
    stage_close(&synthesis.stage);
    return done ? EXIT_DONE : EXIT_FAILED;
}

bool drivers_renew(const struct recipe *last, struct error *error)
{
    struct suite suite = {0};
    struct stage stage;
    struct driver_build build = {.suite = &suite, .dir = last->dir};
    bool done = stage_open(&stage, last->dir, error) &&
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

const struct verb drivers_verb = {
    .name = "drivers",
    .summary = "make fuzz drivers of gtest, Boost.Test or TCT tests, for C++ libraries too",
    .usage = "-o DIR -p FILE (-H HEADER)... (-l LIBRARY)... TEST_SOURCE... [-- LINK FLAGS]",
    .example = "-o work -p build -H include/foo.h -l build/libfoo.a test/*_test.cc",
    .options = "dir commands header library assertions env allow-read no-sandbox",
    .operands = {1, SIZE_MAX},
    .lacks_dir_operand = true,
    .takes_rest = true,
    .run = verb_drivers,
};
