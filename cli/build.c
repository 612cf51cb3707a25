// The `build` verb.
#include "campaign/build/build.h"
#include "cli/cli.h"
#include "project/project.h"

static enum exit_status verb_build(struct options *options, struct error *error)
{
    bool built =
        (options->dir || error_set(error, "no campaign folder is given; name one with -o")) &&
        build_programs(options->dir, &options->request, stdout, error);
    if (built)
        project_forget(options->dir);
    return built ? EXIT_DONE : EXIT_FAILED;
}

const struct verb build_verb = {
    .name = "build",
    .summary = "make a harness from a library's headers and binary",
    .usage = "-o DIR (-H HEADER)... (-l LIBRARY)... [OPTION]... [-- COMPILER FLAGS]",
    .example = "-o work -H include/foo.h -l ./libfoo.so -- -Iinclude",
    .options = BUILD_OPTIONS " env allow-read",
    .runs_tools = true,
    .takes_rest = true,
    .run = verb_build,
};
