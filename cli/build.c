// The `build` verb.
#include "cli/build.h"

bool build_is_requested(const struct options *options)
{
    return options->headers.count || options->libraries.count || options->packages.count ||
           options->only.count || options->skip.count || options->rest.count || options->backend ||
           options->compiler || options->init;
}

bool build_if_stale(struct options *options, struct error *error)
{
    return !build_is_requested(options) || verb_build(options, error) == EXIT_DONE;
}

enum exit_status verb_build(struct options *options, struct error *error)
{
    error_format(error, "cannot build %s: this version has no generator", options->dir);
    return EXIT_FAILED;
}
