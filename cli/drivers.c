// The `drivers` verb.
#include "base/clock.h"
#include "base/warning.h"
#include "campaign/build/build.h"
#include "cli/cli.h"

#include <string.h>

static bool check_options(struct options *options, enum check_mode *checks, struct error *error)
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
    return !file_exists(file_join(&options->arena, options->dir, "api.json")) ||
           error_set(error, "%s is a campaign of programs; give -o another folder", options->dir);
}

static enum exit_status verb_drivers(struct options *options, struct error *error)
{
    struct synthesis synthesis = {options->request, options->commands,
                                  .sources = options->operands};
    struct suite *suite = &synthesis.suite;
    double start = clock_now();
    bool done = check_options(options, &suite->checks, error) &&
                build_drivers(options->dir, &synthesis, error);
    if (synthesis.has_run)
        status_print_left_out(suite);
    if (synthesis.warning)
        warning_print("%s", synthesis.warning);
    if (done) {
        size_t kept = suite_count_kept(suite);
        printf("%sMade drivers of %zu of %zu tests in %s.\n", kept < suite->test_count ? "\n" : "",
               kept, suite->test_count, options->dir);
        printf("Analysis took %.1f s, and compiling %.1f s.\n",
               clock_now() - start - synthesis.building, synthesis.building);
    }
    suite_free(suite);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct verb drivers_verb = {
    .name = "drivers",
    .summary = "make fuzz drivers of gtest, Boost.Test or TCT tests, for C++ libraries too",
    .usage = "-o DIR -p FILE (-H HEADER)... (-l LIBRARY)... TEST_SOURCE... [-- LINK FLAGS]",
    .example = "-o work -p build -H include/foo.h -l build/libfoo.a test/*_test.cc",
    .options = "dir commands header library assertions env allow-read no-sandbox",
    .operands = {1, SIZE_MAX},
    .runs_tools = true,
    .lacks_dir_operand = true,
    .takes_rest = true,
    .run = verb_drivers,
};
